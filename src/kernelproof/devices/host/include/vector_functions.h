#include "kp/abi.h"
#include "kp/vectors.h"
