#include "kp/vectors.h"
