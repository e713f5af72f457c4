// Each Mapping's value and slope, written once for the CPU's vectors and the GPU's numbers.
// It has no guard, since Highway includes it once for each instruction set. Include it inside the kernels' namespace.

#ifdef HWY_NAMESPACE
#define GNNSCOPE_MAPPING HWY_INLINE
using Number = Vector;

HWY_INLINE Number constant(float value)
{
    return hn::Set(floats, value);
}
HWY_INLINE Number wherePositive(Number test, Number yes, Number no)
{
    return hn::IfThenElse(hn::Gt(test, constant(0)), yes, no);
}
HWY_INLINE Number multiplyAdd(Number value, Number scale, Number shift)
{
    return hn::MulAdd(value, scale, shift);
}
HWY_INLINE Number squareRoot(Number value)
{
    return hn::Sqrt(value);
}
/// Of a value from -87 to 88. Gates spend most of their time here, so it is short: a whole power of two, times Taylor's
/// series for the rest, which leaves an error of 2e-7.
HWY_INLINE Number boundedExponential(Number value)
{
    const hn::RebindToSigned<Floats> integers;
    constexpr float ln2 = std::numbers::ln2_v<float>;
    // Adding this rounds a number, and leaves the whole part in its last bits.
    const Number rounder = constant(0x1.8p23F);
    const Number rounded = hn::MulAdd(value, constant(1 / ln2), rounder);
    const Number rest = hn::NegMulAdd(rounded - rounder, constant(ln2), value);
    Number series = constant(1.0F / 720);
    HWY_UNROLL(6)
    for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
        series = hn::MulAdd(series, rest, constant(coefficient));
    }
    return series * hn::BitCast(floats, hn::Add(hn::ShiftLeft<23>(hn::BitCast(integers, rounded)),
                                                hn::BitCast(integers, constant(1))));
}

HWY_INLINE Number exponential(Number value)
{
    // Half the exponent stays within the bounds, and its square overflows or vanishes just where the power does.
    const Number root = boundedExponential(hn::Min(constant(80), hn::Max(constant(-80), constant(0.5F) * value)));
    return root * root;
}

/// exp(-|value|), which cannot overflow.
HWY_INLINE Number decay(Number value)
{
    return boundedExponential(hn::Max(constant(-80), hn::Neg(hn::Abs(value))));
}

HWY_INLINE Number logistic(Number value)
{
    return constant(1) /
           (constant(1) + boundedExponential(hn::Min(constant(80), hn::Max(constant(-80), hn::Neg(value)))));
}

// Highway's polynomials hold only within the ranges below.

HWY_INLINE Number logarithm(Number value)
{
    const Number outside = hn::IfThenElse(hn::Eq(value, constant(0)), constant(-INFINITY), constant(NAN));
    return wherePositive(value, hn::CallLog(floats, value), outside);
}

HWY_INLINE Number cosine(Number value)
{
    return hn::CallCos(floats, value);
}

HWY_INLINE Number sine(Number value)
{
    return hn::CallSin(floats, value);
}

/// The normal distribution's mass beyond |value|, given exp(-value² / 2). Abramowitz and Stegun, formula 7.1.26.
HWY_INLINE Number normalTail(Number value, Number bell)
{
    const Number step =
        constant(1) / hn::MulAdd(hn::Abs(value), constant(0.3275911F / std::numbers::sqrt2_v<float>), constant(1));
    Number series = constant(1.061405429F);
    for (const float coefficient : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
        series = hn::MulAdd(series, step, constant(coefficient));
    }
    return constant(0.5F) * series * step * bell;
}

/// exp(value) - 1, of a negative value.
HWY_INLINE Number negativeGrowth(Number value)
{
    return hn::CallExpm1(floats, hn::Clamp(value, constant(-60), constant(0)));
}
HWY_INLINE Number hyperbolicTangent(Number value)
{
    return hn::CallTanh(floats, hn::Clamp(value, constant(-20), constant(20)));
}
HWY_INLINE Number logOfOnePlus(Number value)
{
    return hn::CallLog1p(floats, value);
}
#else
#define GNNSCOPE_MAPPING __device__ inline
using Number = float;

GNNSCOPE_MAPPING Number constant(float value)
{
    return value;
}
GNNSCOPE_MAPPING Number wherePositive(Number test, Number yes, Number no)
{
    return test > 0 ? yes : no;
}
GNNSCOPE_MAPPING Number multiplyAdd(Number value, Number scale, Number shift)
{
    return (value * scale) + shift;
}
GNNSCOPE_MAPPING Number squareRoot(Number value)
{
    return sqrtf(value);
}
GNNSCOPE_MAPPING Number exponential(Number value)
{
    return expf(value);
}
GNNSCOPE_MAPPING Number decay(Number value)
{
    return expf(-fabsf(value));
}
GNNSCOPE_MAPPING Number logistic(Number value)
{
    return 1 / (1 + expf(-value));
}

GNNSCOPE_MAPPING Number logarithm(Number value)
{
    return logf(value);
}

GNNSCOPE_MAPPING Number cosine(Number value)
{
    return cosf(value);
}

GNNSCOPE_MAPPING Number sine(Number value)
{
    return sinf(value);
}

GNNSCOPE_MAPPING Number normalTail(Number value, Number /*bell*/)
{
    return 0.5F * erfcf(fabsf(value) / std::numbers::sqrt2_v<float>);
}

GNNSCOPE_MAPPING Number negativeGrowth(Number value)
{
    return expm1f(value);
}
GNNSCOPE_MAPPING Number hyperbolicTangent(Number value)
{
    return tanhf(value);
}
GNNSCOPE_MAPPING Number logOfOnePlus(Number value)
{
    return log1pf(value);
}
#endif

/// Sets `slope` too, which the compiler drops where it is not used.
GNNSCOPE_MAPPING Number mapNumber(Mapping::Kind kind, Number scale, Number shift, Number value, Number& slope)
{
    const Number zero = constant(0);
    const Number one = constant(1);
    switch (kind) {
    case Mapping::Kind::LeakyRelu:
        slope = wherePositive(value, one, scale);
        return value * slope;
    case Mapping::Kind::Elu: {
        const Number below = negativeGrowth(value);
        slope = wherePositive(value, one, below + one);
        return wherePositive(value, value, below);
    }
    case Mapping::Kind::Sigmoid: {
        const Number result = logistic(value);
        slope = result * (one - result);
        return result;
    }
    case Mapping::Kind::Tanh: {
        const Number result = hyperbolicTangent(value);
        slope = one - (result * result);
        return result;
    }
    case Mapping::Kind::Exp:
        slope = exponential(value);
        return slope;
    case Mapping::Kind::Softplus: {
        // log(1 + exp(x)) is max(x, 0) + log(1 + exp(-|x|)), and its slope is the sigmoid.
        const Number power = decay(value);
        slope = wherePositive(value, one, power) / (one + power);
        return wherePositive(value, value, constant(0)) + logOfOnePlus(power);
    }
    case Mapping::Kind::Gelu: {
        const Number bell = decay(constant(0.5F) * value * value);
        const Number tail = normalTail(value, bell);
        const Number below = wherePositive(value, one - tail, tail);
        slope = multiplyAdd(value * bell, constant(std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>),
                            below);
        return value * below;
    }
    case Mapping::Kind::Silu: {
        const Number gate = logistic(value);
        slope = multiplyAdd(value, gate * (one - gate), gate);
        return value * gate;
    }
    case Mapping::Kind::Log:
        slope = one / value;
        return logarithm(value);
    case Mapping::Kind::Abs:
        slope = wherePositive(value, one, wherePositive(zero - value, constant(-1), zero));
        return value * slope;
    case Mapping::Kind::Cos:
        slope = zero - sine(value);
        return cosine(value);
    case Mapping::Kind::Sqrt:
        slope = constant(0.5F) / squareRoot(value);
        return squareRoot(value);
    case Mapping::Kind::Clamp:
        slope = wherePositive(scale - value, zero, wherePositive(value - shift, zero, one));
        return wherePositive(scale - value, scale, wherePositive(value - shift, shift, value));
    case Mapping::Kind::Deviation: {
        const Number excess = value - constant(static_cast<float>(leastVariance));
        slope = wherePositive(excess, constant(0.5F) / squareRoot(value), zero);
        return wherePositive(excess, squareRoot(value), zero);
    }
    case Mapping::Kind::Reciprocal: {
        const Number result = one / value;
        slope = constant(-1) * result * result;
        return result;
    }
    case Mapping::Kind::InverseRoot: {
        const Number result = one / squareRoot(multiplyAdd(value, scale, shift));
        slope = constant(-0.5F) * scale * result * result * result;
        return result;
    }
    case Mapping::Kind::Affine:
        break;
    }
    slope = scale;
    return multiplyAdd(value, scale, shift);
}

#undef GNNSCOPE_MAPPING
