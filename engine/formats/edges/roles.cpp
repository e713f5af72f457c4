#include "engine/formats/edges/roles.h"

#include "engine/formats/text/table.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {
namespace {

struct RoleWords {
    Role role;
    std::string_view name;
    std::string_view inHeaders;
};

constexpr auto allRoles = std::to_array<RoleWords>({
    {Role::Source, "source", "source src from u node1 id1 nodea vertex1 start sender origin citing row user"},
    {Role::Target, "target",
     "target tgt trg dst dest destination to v i node2 id2 nodeb vertex2 end receiver recipient cited col"},
    {Role::Item, "item", "item movie product"},
    {Role::Weight, "weight", "weight weights edgeweight w wt value val rating count strength"},
    {Role::Time, "time", "time times timestamp ts t date datetime unixtime unixts epoch createdat eventtime"},
    {Role::TimeDayFirst, "time-dmy", ""},
    {Role::TimeMonthFirst, "time-mdy", ""},
    {Role::Label, "label", "label statelabel"},
    {Role::Feature, "feature", "feature feat"},
    {Role::Features, "features", "features commaseparatedlistoffeatures"},
    {Role::Split, "split", "split extroll"},
    {Role::Attributes, "attributes", ""},
    {Role::Skip, "skip", "skip ignore index idx id edge unnamed0 introll"},
});

std::optional<Role> roleOfKey(std::string_view key)
{
    const auto* found =
        std::ranges::find_if(allRoles, [&](const RoleWords& words) { return isOneOf(key, words.inHeaders); });
    return found != allRoles.end() ? std::optional(found->role) : std::nullopt;
}

} // namespace

std::vector<std::string> roleNames()
{
    return namesOf(allRoles);
}

std::string nameOf(Role role)
{
    return std::string(
        std::ranges::find(allRoles, role == Role::WeightOrTime ? Role::Weight : role, &RoleWords::role)->name);
}

std::optional<Role> roleOfHeader(std::string_view cell)
{
    std::string key = columnKey(cell);
    if (const std::optional<Role> role = roleOfKey(key)) {
        return role;
    }
    if (roleOfKey(key.substr(0, key.find_last_not_of("0123456789") + 1)) == Role::Feature) {
        return Role::Feature;
    }
    // Such as FromNodeId and target_user.
    for (const std::string_view suffix : {"id", "idx", "index", "name", "node", "vertex", "user"}) {
        if (key.size() > suffix.size() + 1 && key.ends_with(suffix)) {
            key.resize(key.size() - suffix.size());
        }
    }
    const std::optional<Role> role = roleOfKey(key);
    return role && (*role <= Role::Item || *role == Role::Skip) ? role : std::nullopt;
}

Roles parseRoles(std::string_view text)
{
    Roles roles;
    for (const std::string_view part : split(text, ',')) {
        const std::string word = lowercase(trimmed(part));
        const auto* named = std::ranges::find(allRoles, word, &RoleWords::name);
        const std::optional<Role> role = named != allRoles.end()   ? named->role
                                         : columnKey(word).empty() ? Role::Skip
                                                                   : roleOfHeader(word);
        if (!role) {
            throw InputError("--columns: " + unknownName("role", word, roleNames()));
        }
        const bool repeatable = role == Role::Skip || role == Role::Feature;
        if ((!repeatable && findFamily(roles, familyOf(*role))) || findFamily(roles, Role::Features)) {
            throw InputError(std::format("--columns: {} repeats a role, or follows features, which takes all the rest",
                                         inQuotes(word)));
        }
        roles.push_back(*role);
    }
    if (!findFamily(roles, Role::Source) || !findFamily(roles, Role::Target)) {
        throw InputError("--columns: an edge needs a source, and a target or an item");
    }
    return roles;
}

Role familyOf(Role role)
{
    if (role == Role::TimeDayFirst || role == Role::TimeMonthFirst) {
        return Role::Time;
    }
    return role == Role::Item ? Role::Target : role;
}

std::optional<std::size_t> findFamily(const Roles& roles, Role family)
{
    const auto found = std::ranges::find(roles, family, familyOf);
    return found != roles.end() ? std::optional<std::size_t>(found - roles.begin()) : std::nullopt;
}

} // namespace gnnscope
