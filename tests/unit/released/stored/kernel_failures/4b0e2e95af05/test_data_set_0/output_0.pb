
Boutput_0Jÿÿ