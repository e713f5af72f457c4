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
// Highway's polynomials hold only within these ranges.
HWY_INLINE Number exponential(Number value)
{
    return hn::CallExp(floats, hn::Min(value, constant(100)));
}
/// exp(-|value|), which cannot overflow.
HWY_INLINE Number decay(Number value)
{
    return hn::CallExp(floats, hn::Max(hn::Neg(hn::Abs(value)), constant(-80)));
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
        const Number power = decay(value);
        const Number larger = one / (one + power);
        slope = power * larger * larger;
        return wherePositive(value, larger, power * larger);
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
