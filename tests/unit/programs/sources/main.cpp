#include "observing.h"

int main(int count, char** words) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    const char* part = count > 1 ? words[1] : "";
    return launches(part) || memory(part) || streams(part) || sides(part) || faults(part) ? 0 : 9;
}
