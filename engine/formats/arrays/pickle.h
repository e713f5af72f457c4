#pragma once

#include "support/errors.h"

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// What a pickle describes. An Object only records how Python would have made it: nothing is ever called.
struct Pickled {
    enum class Kind : std::uint8_t { None, Integer, Real, Text, List, Dictionary, Class, Object, Reference };

    Kind kind = Kind::None;
    std::int64_t integer = 0; ///< also of a boolean
    double real = 0;
    std::string text;                  ///< text or bytes; the name of a known class, or of any other with its module
    std::vector<const Pickled*> items; ///< of a list, tuple or set; keys and values in turn; an object's arguments
    const Pickled* state = nullptr;    ///< what an object is filled with, or what a reference names

    /// An instance of an unknown class that was filled as a dictionary or a list is one of those, with that class's
    /// name as its text.
    bool isOfUnknownClass() const { return kind != Kind::Text && text.find('.') != std::string::npos; }

    /// A dictionary's value for this text, or null.
    const Pickled* find(std::string_view key) const;
};

/// Reads Python's pickles, of protocols 0 to 5. It knows a short list of containers and arrays.
/// Values may share parts and contain themselves, so whatever walks them must limit its depth.
class Pickle {
public:
    enum class Unknown : std::uint8_t {
        Refused,
        LeftOpaque, ///< but for what only serves to run programs
    };

    /// Errors begin with `name`.
    Pickle(std::string_view bytes, std::string name, Unknown classes = Unknown::Refused);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;

    const Pickled& root() const { return *m_root; }
    const std::string& name() const { return m_name; }
    InputError error(std::string_view cause) const;

    // These throw if the value is anything else.
    const Pickled& require(const Pickled* value, Pickled::Kind kind, std::string_view what) const;
    const Pickled& item(const Pickled& list, std::size_t index, Pickled::Kind kind, std::string_view what) const;

private:
    std::string m_name;
    std::deque<Pickled> m_values;
    const Pickled* m_root = nullptr;
};

} // namespace gnnscope
