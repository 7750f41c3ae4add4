// Appended to the crate's source, to compare an entry point's parameters with what its launch rules pass.
namespace kernelproof {

// 0 for a pointer, the negated size for a float, else the size.
template <class T> struct Code { static constexpr int value = sizeof(T); };
template <class T> struct Code<T*> { static constexpr int value = 0; };
template <> struct Code<float> { static constexpr int value = -4; };
template <> struct Code<double> { static constexpr int value = -8; };

template <int... Values> struct Codes {};
template <class... Parameters> __device__ Codes<Code<Parameters>::value...> codes(void (*)(Parameters...));

template <class Found, class Expected> struct Same { static constexpr bool value = false; };
template <class Found> struct Same<Found, Found> { static constexpr bool value = true; };

}  // namespace kernelproof
