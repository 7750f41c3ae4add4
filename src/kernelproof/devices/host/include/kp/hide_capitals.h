// A build may have -DN=1024, and the built-ins use such names for template parameters. restore_capitals.h ends this.
#pragma push_macro("A")
#undef A
#pragma push_macro("B")
#undef B
#pragma push_macro("C")
#undef C
#pragma push_macro("I")
#undef I
#pragma push_macro("N")
#undef N
#pragma push_macro("T")
#undef T
