// The opcodes are those that Python's pickletools module describes.
#include "engine/formats/arrays/pickle.h"

#include "engine/graph/dataset.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <format>
#include <map>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace gnnscope {
namespace {

using Kind = Pickled::Kind;

bool isKnownClass(std::string_view module, std::string_view name)
{
    constexpr std::string_view builtIns = "list dict set frozenset tuple object int bytes bytearray";
    static const std::map<std::string_view, std::string_view> byPackage{
        {"builtins", builtIns},
        {"__builtin__", builtIns},
        {"collections", "OrderedDict defaultdict Counter"},
        {"copyreg", "_reconstructor"},
        {"copy_reg", "_reconstructor"},
        {"_codecs", "encode"},
        {"argparse", "Namespace"},
        {"numpy", "ndarray matrix dtype scalar _reconstruct _frombuffer"},
        {"scipy", "csr_matrix csc_matrix csr_array csc_array"},
        {"torch", "_rebuild_tensor_v2 _rebuild_parameter Size device FloatStorage DoubleStorage HalfStorage "
                  "BFloat16Storage LongStorage IntStorage ShortStorage CharStorage ByteStorage BoolStorage"}};
    const auto package = byPackage.find(module.substr(0, module.find('.')));
    return package != byPackage.end() && isOneOf(name, package->second);
}

/// Nothing is run in any case. But the owner of such a file should know, before Python loads it.
bool runsPrograms(std::string_view module, std::string_view name)
{
    const std::string_view package = module.substr(0, module.find('.'));
    return isOneOf(package, "posix nt subprocess socket shutil runpy pty") ||
           (package == "os" && name != "stat_result") ||
           (isOneOf(package, "builtins __builtin__") && isOneOf(name, "eval exec compile open __import__"));
}

/// Python 3 writes bytes in the older protocols as text with one character for each.
std::string latin1From(std::string_view utf8)
{
    std::string bytes;
    for (std::size_t index = 0; index < utf8.size(); ++index) {
        const auto lead = static_cast<unsigned char>(utf8[index]);
        const bool isPair = lead >= 0xc0 && index + 1 < utf8.size();
        bytes += static_cast<char>(isPair ? (lead << 6) | (utf8[++index] & 0x3f) : lead);
    }
    return bytes;
}

/// Protocol 0 writes text with Python's escapes.
std::string unescaped(std::string_view text)
{
    static const std::map<char, char> named{{'n', '\n'}, {'r', '\r'}, {'t', '\t'}};
    std::string bytes;
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (text[index] != '\\' || index + 1 == text.size()) {
            bytes += text[index];
        } else if (const char letter = text[++index]; letter == 'x' || letter == 'u') {
            const std::string digits(text.substr(index + 1, letter == 'x' ? 2 : 4));
            bytes += static_cast<char>(std::strtol(digits.c_str(), nullptr, 16));
            index += digits.size();
        } else {
            bytes += named.contains(letter) ? named.at(letter) : letter;
        }
    }
    return bytes;
}

class Unpickler {
public:
    Unpickler(std::string_view bytes, const Pickle& pickle, std::deque<Pickled>& values, Pickle::Unknown classes)
        : m_bytes(bytes), m_pickle(pickle), m_values(values), m_unknown(classes), m_spareText(2 * bytes.size())
    {
    }

    const Pickled* run()
    {
        for (auto opcode = static_cast<unsigned char>(number(1)); opcode != '.'; opcode = number(1)) {
            if (!readNumber(opcode) && !readText(opcode) && !readContainer(opcode) && !readObject(opcode) &&
                !readStackStep(opcode)) {
                fail(std::format("this is not a pickle, or a damaged one: unknown step {:#04x}", opcode));
            }
        }
        return pop();
    }

private:
    [[noreturn]] void fail(std::string_view cause) const
    {
        throw m_pickle.error(std::format("byte {}: {}", m_position, cause));
    }

    std::string_view take(std::uint64_t count)
    {
        if (count > m_bytes.size() - m_position) {
            fail("the pickle is cut short");
        }
        return m_bytes.substr(std::exchange(m_position, m_position + count), count);
    }

    std::string_view line()
    {
        const std::string_view text = take(std::min(m_bytes.find('\n', m_position), m_bytes.size()) - m_position);
        take(1);
        return text;
    }

    std::uint64_t number(std::size_t bytes)
    {
        std::uint64_t value = 0;
        int shift = 0;
        for (const unsigned char byte : take(bytes)) {
            value |= shift < 64 ? std::uint64_t{byte} << shift : 0;
            shift = std::min(shift + 8, 64);
        }
        return value;
    }

    /// Wider numbers, such as the seeds in a checkpoint, keep their low 64 bits.
    std::int64_t signedNumber(std::size_t bytes)
    {
        const int spare = bytes == 0 || bytes >= 8 ? 0 : 64 - (8 * static_cast<int>(bytes));
        return static_cast<std::int64_t>(number(bytes) << spare) >> spare;
    }

    template <class Number>
    Number numberOnLine()
    {
        const std::string_view text = line();
        const std::optional<Number> value = parseNumber<Number>(text.substr(0, text.find('L')));
        if (!value) {
            fail(inQuotes(text) + " is not a number");
        }
        return *value;
    }

    bool push(Pickled value)
    {
        constexpr std::size_t checkEvery = 1 << 22;
        if (m_values.size() % checkEvery == checkEvery - 1) {
            requireMemory(m_pickle.name(), 2.0 * checkEvery * sizeof(Pickled));
        }
        m_stack.push_back(&m_values.emplace_back(std::move(value)));
        return true;
    }

    bool pushInteger(std::int64_t value) { return push({.kind = Kind::Integer, .integer = value}); }
    bool pushText(std::string_view text) { return push({.kind = Kind::Text, .text = std::string(text)}); }

    Pickled* top() const
    {
        if (m_stack.size() <= (m_marks.empty() ? 0 : m_marks.back())) {
            fail("the pickle is damaged: a step lacks its operand");
        }
        return m_stack.back();
    }

    Pickled* pop()
    {
        Pickled* value = top();
        m_stack.pop_back();
        return value;
    }

    std::vector<const Pickled*> popLast(std::size_t count)
    {
        std::vector<const Pickled*> items(count);
        std::ranges::generate(items | std::views::reverse, [this] { return pop(); });
        return items;
    }

    std::vector<const Pickled*> popToMark()
    {
        if (m_marks.empty()) {
            fail("the pickle is damaged: a step lacks its mark");
        }
        std::vector<const Pickled*> items = popLast(m_stack.size() - m_marks.back());
        m_marks.pop_back();
        return items;
    }

    bool extend(Kind kind, const std::vector<const Pickled*>& items)
    {
        // An object that gets items derives from a container.
        if (top()->kind == Kind::Object) {
            top()->kind = kind;
            top()->items.clear();
        }
        if (top()->kind != kind || (kind == Kind::Dictionary && items.size() % 2 != 0)) {
            fail("the pickle is damaged: items are added to something that holds none");
        }
        top()->items.insert(top()->items.end(), items.begin(), items.end());
        return true;
    }

    bool pushContainer(Kind kind, const std::vector<const Pickled*>& items = {})
    {
        return push({.kind = kind}) && extend(kind, items);
    }

    bool pushClass(std::string_view module, std::string_view name)
    {
        constexpr std::size_t longestName = 200;
        if (!isKnownClass(module, name) && m_unknown == Pickle::Unknown::LeftOpaque && !runsPrograms(module, name)) {
            return push({.kind = Kind::Class,
                         .text = std::format("{}.{}", module.substr(0, longestName), name.substr(0, longestName))});
        }
        if (!isKnownClass(module, name)) {
            fail(std::format("it asks for {}. Only arrays, tensors and plain containers are read, and nothing is run",
                             inQuotes(std::format("{}.{}", module, name))));
        }
        return push({.kind = Kind::Class, .text = std::string(name)});
    }

    bool construct(const Pickled& maker, const Pickled& arguments)
    {
        constexpr std::size_t mostArguments = 8;
        const std::vector<const Pickled*>& given = arguments.items;
        if (maker.isOfUnknownClass() && (maker.kind != Kind::Class || given.size() > mostArguments)) {
            return push({.kind = Kind::Object, .text = maker.text});
        }
        if (maker.kind != Kind::Class || arguments.kind != Kind::List || given.size() > mostArguments) {
            fail("the pickle is damaged: it calls something that is not a class");
        }
        if (maker.text == "encode" && !given.empty() && given[0]->text.size() <= m_spareText) {
            m_spareText -= given[0]->text.size();
            return pushText(latin1From(given[0]->text));
        }
        if (isOneOf(maker.text, "OrderedDict defaultdict dict")) {
            return pushContainer(Kind::Dictionary);
        }
        if (maker.text == "bytes" && given.empty()) {
            return pushText("");
        }
        const bool namesItsClass = maker.text == "_reconstructor" && !given.empty() && given[0]->kind == Kind::Class;
        return push({.kind = Kind::Object, .text = namesItsClass ? given[0]->text : maker.text, .items = given});
    }

    bool remember(std::uint64_t key)
    {
        m_memo[key] = top();
        return true;
    }

    bool recall(std::uint64_t key)
    {
        if (!m_memo.contains(key)) {
            fail("the pickle is damaged: it refers to a value that it never stored");
        }
        m_stack.push_back(m_memo.at(key));
        return true;
    }

    // Each of these carries out the opcodes of one family, and returns false for the others.
    // clang-format off

    bool readNumber(unsigned char opcode)
    {
        switch (opcode) {
        case 'N': return push({});
        case 0x88: return pushInteger(1);
        case 0x89: return pushInteger(0);
        case 'I': case 'L': return pushInteger(numberOnLine<std::int64_t>());
        case 'K': return pushInteger(static_cast<std::int64_t>(number(1)));
        case 'M': return pushInteger(static_cast<std::int64_t>(number(2)));
        case 'J': return pushInteger(signedNumber(4));
        case 0x8a: return pushInteger(signedNumber(number(1)));
        case 0x8b: return pushInteger(signedNumber(number(4)));
        case 'F': return push({.kind = Kind::Real, .real = numberOnLine<double>()});
        case 'G': return push({.kind = Kind::Real, .real = std::bit_cast<double>(__builtin_bswap64(number(8)))});
        default: return false;
        }
    }

    bool readText(unsigned char opcode)
    {
        switch (opcode) {
        case 'U': case 'C': case 0x8c: return pushText(take(number(1)));
        case 'T': case 'B': case 'X': return pushText(take(number(4)));
        case 0x8d: case 0x8e: case 0x96: return pushText(take(number(8)));
        case 'V': {
            std::string utf8;
            for (const unsigned char byte : unescaped(line())) {
                utf8 += byte < 0x80 ? std::string{static_cast<char>(byte)}
                                    : std::string{static_cast<char>(0xc0 | (byte >> 6)), static_cast<char>(byte & 0xbf)};
            }
            return pushText(utf8);
        }
        case 'S': {
            const std::string_view quoted = line();
            return pushText(unescaped(quoted.size() < 2 ? "" : quoted.substr(1, quoted.size() - 2)));
        }
        default: return false;
        }
    }

    bool readContainer(unsigned char opcode)
    {
        switch (opcode) {
        case ']': case ')': case 0x8f: return pushContainer(Kind::List);
        case 0x85: case 0x86: case 0x87: return pushContainer(Kind::List, popLast(opcode - 0x84));
        case 'l': case 't': case 0x91: return pushContainer(Kind::List, popToMark());
        case 'a': return extend(Kind::List, popLast(1));
        case 'e': case 0x90: return extend(Kind::List, popToMark());
        case '}': return pushContainer(Kind::Dictionary);
        case 'd': return pushContainer(Kind::Dictionary, popToMark());
        case 's': return extend(Kind::Dictionary, popLast(2));
        case 'u': return extend(Kind::Dictionary, popToMark());
        default: return false;
        }
    }

    bool readObject(unsigned char opcode)
    {
        switch (opcode) {
        case 'c': { const std::string_view module = line(); return pushClass(module, line()); }
        case 0x93: { const auto names = popLast(2); return pushClass(names[0]->text, names[1]->text); }
        case 'R': case 0x81: { const auto call = popLast(2); return construct(*call[0], *call[1]); }
        case 0x92: { const auto call = popLast(3); return construct(*call[0], *call[1]); }
        case 'b': { const Pickled* state = pop(); top()->state = state; return true; }
        case 'Q': return push({.kind = Kind::Reference, .state = pop()});
        default: return false;
        }
    }

    bool readStackStep(unsigned char opcode)
    {
        switch (opcode) {
        case 0x80: take(1); return true; // the protocol
        case 0x95: take(8); return true; // a frame's length
        case 0x98: return true;          // makes a buffer read-only
        case '(': m_marks.push_back(m_stack.size()); return true;
        case '0': pop(); return true;
        case '1': popToMark(); return true;
        case '2': m_stack.push_back(top()); return true;
        case 'p': return remember(numberOnLine<std::uint64_t>());
        case 'q': return remember(number(1));
        case 'r': return remember(number(4));
        case 0x94: return remember(m_memo.size());
        case 'g': return recall(numberOnLine<std::uint64_t>());
        case 'h': return recall(number(1));
        case 'j': return recall(number(4));
        default: return false;
        }
    }

    // clang-format on

    std::string_view m_bytes;
    const Pickle& m_pickle;
    std::deque<Pickled>& m_values;
    Pickle::Unknown m_unknown;
    std::size_t m_spareText; ///< what may still be copied, since one text can be recalled any number of times
    std::size_t m_position = 0;
    std::vector<Pickled*> m_stack;
    std::vector<std::size_t> m_marks;
    std::unordered_map<std::uint64_t, Pickled*> m_memo;
};

} // namespace

const Pickled* Pickled::find(std::string_view key) const
{
    for (std::size_t index = 0; kind == Kind::Dictionary && index < items.size(); index += 2) {
        if (items[index]->kind == Kind::Text && items[index]->text == key) {
            return items[index + 1];
        }
    }
    return nullptr;
}

Pickle::Pickle(std::string_view bytes, std::string name, Unknown classes) : m_name(std::move(name))
{
    m_root = Unpickler(bytes, *this, m_values, classes).run();
}

InputError Pickle::error(std::string_view cause) const
{
    return InputError(std::format("{}: {}", m_name, cause));
}

const Pickled& Pickle::require(const Pickled* value, Kind kind, std::string_view what) const
{
    if (value == nullptr || value->kind != kind) {
        throw error(std::format("expected {}, but the pickle holds something else there", what));
    }
    return *value;
}

const Pickled& Pickle::item(const Pickled& list, std::size_t index, Kind kind, std::string_view what) const
{
    return require(index < list.items.size() ? list.items[index] : nullptr, kind, what);
}

} // namespace gnnscope
