// No rule names this file.
#include <iostream>

#include "maths/signs.h"

__global__ void spare(float* y) { y[0] = doubled(GRID_STRIDE); }

int main() { std::cout << blocks_for(1); }
