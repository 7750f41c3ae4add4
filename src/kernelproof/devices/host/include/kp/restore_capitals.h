// Brings back the macros that hide_capitals.h set aside.
#pragma pop_macro("A")
#pragma pop_macro("B")
#pragma pop_macro("C")
#pragma pop_macro("I")
#pragma pop_macro("N")
#pragma pop_macro("T")
