#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace gnnscope {

/// SplitMix64 (Steele, Lea and Flood, 2014). The standard library's distributions differ between implementations, and
/// a seed must name the same graph and weights on every machine.
class Random {
public:
    /// `purpose` keeps the streams of one seed apart, so that features do not repeat the draws of the weights.
    Random(std::uint64_t seed, std::string_view purpose) : m_state(seed)
    {
        for (const char letter : purpose) {
            m_state = next() ^ static_cast<unsigned char>(letter);
        }
    }

    std::uint64_t next()
    {
        m_state += 0x9e3779b97f4a7c15;
        std::uint64_t bits = (m_state ^ (m_state >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    /// In [0, 1).
    double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

    /// In [-bound, bound].
    float within(double bound) { return static_cast<float>((2 * unit() - 1) * bound); }

    /// With mean 0 and deviation 1, by Box and Muller's method.
    double normal()
    {
        const double radius = std::sqrt(-2 * std::log(1 - unit()));
        return radius * std::cos(2 * std::numbers::pi * unit());
    }

    /// In [0, limit).
    int below(int limit) { return static_cast<int>(unit() * limit); }

    /// The numbers 0 to count - 1, shuffled.
    std::vector<int> permutation(int count)
    {
        std::vector<int> order(count);
        std::iota(order.begin(), order.end(), 0);
        for (int last = count - 1; last > 0; --last) {
            std::swap(order[last], order[below(last + 1)]);
        }
        return order;
    }

private:
    std::uint64_t m_state;
};

} // namespace gnnscope
