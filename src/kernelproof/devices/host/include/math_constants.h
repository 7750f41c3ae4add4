#pragma once

#define CUDART_INF_F __builtin_inff()
#define CUDART_INF __builtin_inf()
#define CUDART_NAN_F __int_as_float(0x7fffffff)
#define CUDART_NAN __longlong_as_double(0xfff8000000000000ull)
#define CUDART_MAX_NORMAL_F __FLT_MAX__
#define CUDART_PI 3.14159265358979323846
#define CUDART_PI_F float(CUDART_PI)
