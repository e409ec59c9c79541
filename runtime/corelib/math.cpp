// Math and MathF go straight to the C library.

#include <cmath>

#include "runtime/corelib/core_natives.h"

namespace hunch::runtime {
namespace {

template <typename Function>
Native libm(std::string_view name, Function* function) {
  return {name, reinterpret_cast<const void*>(function), true, signature_of(function)};
}

using Unary = double(double);
using Binary = double(double, double);

}  // namespace

NativeList math_natives() {
  static const Native natives[] = {
      libm<Unary>("System.Math::Acos", ::acos),
      libm("System.MathF::Acos", ::acosf),
      libm<Unary>("System.Math::Acosh", ::acosh),
      libm("System.MathF::Acosh", ::acoshf),
      libm<Unary>("System.Math::Asin", ::asin),
      libm("System.MathF::Asin", ::asinf),
      libm<Unary>("System.Math::Asinh", ::asinh),
      libm("System.MathF::Asinh", ::asinhf),
      libm<Unary>("System.Math::Atan", ::atan),
      libm("System.MathF::Atan", ::atanf),
      libm<Binary>("System.Math::Atan2", ::atan2),
      libm("System.MathF::Atan2", ::atan2f),
      libm<Unary>("System.Math::Atanh", ::atanh),
      libm("System.MathF::Atanh", ::atanhf),
      libm<Unary>("System.Math::Cbrt", ::cbrt),
      libm("System.MathF::Cbrt", ::cbrtf),
      libm<Unary>("System.Math::Ceiling", ::ceil),
      libm("System.MathF::Ceiling", ::ceilf),
      libm<Unary>("System.Math::Cos", ::cos),
      libm("System.MathF::Cos", ::cosf),
      libm<Unary>("System.Math::Cosh", ::cosh),
      libm("System.MathF::Cosh", ::coshf),
      libm<Unary>("System.Math::Exp", ::exp),
      libm("System.MathF::Exp", ::expf),
      libm<Unary>("System.Math::Floor", ::floor),
      libm("System.MathF::Floor", ::floorf),
      libm<double(double, double, double)>("System.Math::FusedMultiplyAdd", ::fma),
      libm("System.MathF::FusedMultiplyAdd", ::fmaf),
      libm<Unary>("System.Math::Log", ::log),
      libm("System.MathF::Log", ::logf),
      libm<Unary>("System.Math::Log10", ::log10),
      libm("System.MathF::Log10", ::log10f),
      libm<Unary>("System.Math::Log2", ::log2),
      libm("System.MathF::Log2", ::log2f),
      libm<double(double, double*)>("System.Math::ModF", ::modf),
      libm("System.MathF::ModF", ::modff),
      libm<Binary>("System.Math::Pow", ::pow),
      libm("System.MathF::Pow", ::powf),
      libm<Unary>("System.Math::Sin", ::sin),
      libm("System.MathF::Sin", ::sinf),
      libm("System.Math::SinCos", ::sincos),
      libm("System.MathF::SinCos", ::sincosf),
      libm<Unary>("System.Math::Sinh", ::sinh),
      libm("System.MathF::Sinh", ::sinhf),
      libm<Unary>("System.Math::Sqrt", ::sqrt),
      libm("System.MathF::Sqrt", ::sqrtf),
      libm<Unary>("System.Math::Tan", ::tan),
      libm("System.MathF::Tan", ::tanf),
      libm<Unary>("System.Math::Tanh", ::tanh),
      libm("System.MathF::Tanh", ::tanhf),
  };
  return natives;
}

}  // namespace hunch::runtime
