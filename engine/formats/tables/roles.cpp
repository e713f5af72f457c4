#include "engine/formats/tables/roles.h"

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
    // What headers call it. A table without an entry cannot have the role.
    std::optional<std::string_view> ofEdges;
    std::optional<std::string_view> ofNodes;
    std::optional<std::string_view> ofGraphs;

    std::optional<std::string_view> in(TableOf table) const
    {
        return std::array{ofEdges, ofNodes, ofGraphs}.at(static_cast<std::size_t>(table));
    }
};

constexpr RoleWords everywhere(Role role, std::string_view name, std::string_view words)
{
    return {role, name, words, words, words};
}

constexpr std::string_view labelWords = "label labels class classes classid classlabel y target targets mltarget "
                                        "groundtruth ytrue nodelabel graphlabel outcome";
constexpr std::string_view graphWords = "graph graphid graphidx graphindex graphname gid";

constexpr auto allRoles = std::to_array<RoleWords>({
    {Role::Source, "source", "source src from u node1 id1 nodea vertex1 start sender origin citing row user"},
    {Role::Target, "target",
     "target tgt trg dst dest destination to v i node2 id2 nodeb vertex2 end receiver recipient cited col"},
    {Role::Item, "item", "item movie product"},
    {Role::Weight, "weight", "weight weights edgeweight w wt value val rating count strength"},
    {Role::Time, "time", "time times timestamp ts t date datetime unixtime unixts epoch createdat eventtime",
     "time timestamp date datetime createdat"},
    {Role::TimeDayFirst, "time-dmy", "", ""},
    {Role::TimeMonthFirst, "time-mdy", "", ""},
    {Role::Id,
     "id",
     {},
     "id node nodeid nodes name vertex vertexid nid paperid userid nodeidx nodeindex nodename",
     "id name graph graphid graphidx graphindex graphname gid"},
    {Role::Graph, "graph", graphWords, graphWords},
    {Role::Relation, "relation", ""},
    {Role::Label, "label", "label statelabel", labelWords, labelWords},
    everywhere(Role::Regression, "regression", ""),
    {Role::Feature, "feature", "feature feat edgeattr edgefeat msg", "feature feat features"},
    {Role::Features, "features", "features commaseparatedlistoffeatures", ""},
    {Role::Category, "category", "", ""},
    {Role::Split, "split", "split extroll", "split subset", "split subset"},
    everywhere(Role::TrainingMask, "train-mask", "trainmask trainingmask istrain train"),
    {Role::ValidationMask, "val-mask", "valmask validmask validationmask",
     "valmask validmask validationmask isval val valid validation",
     "valmask validmask validationmask isval val valid validation"},
    everywhere(Role::TestMask, "test-mask", "testmask istest test"),
    {Role::Direction, "direction", ""},
    {Role::Attributes, "attributes", ""},
    {Role::Skip, "skip", "skip ignore index idx id edge unnamed0 introll", "skip ignore index idx unnamed0",
     "skip ignore index idx unnamed0"},
});

std::optional<Role> roleOfKey(std::string_view key, TableOf table)
{
    const auto* found = std::ranges::find_if(
        allRoles, [&](const RoleWords& words) { return !key.empty() && isOneOf(key, words.in(table).value_or("")); });
    return found != allRoles.end() ? std::optional(found->role) : std::nullopt;
}

/// Such as `txId` and `new_id`, but not `valid`.
bool endsInId(std::string_view cell)
{
    const std::string lower = lowercase(cell);
    const bool afterMark =
        lower.size() > 3 && lower.ends_with("id") && isOneOf(lower.substr(lower.size() - 3, 1), "_ - .");
    return afterMark || lower.ends_with(" id") || cell.ends_with("Id") ||
           (cell.ends_with("ID") && lower.front() == cell.front());
}

} // namespace

std::string_view columnsFlag(TableOf table)
{
    return std::array{"--columns", "--node-columns", "--graph-columns"}.at(static_cast<std::size_t>(table));
}

std::vector<std::string> roleNames(TableOf table)
{
    std::vector<std::string> names;
    for (const RoleWords& words : allRoles) {
        if (words.in(table)) {
            names.emplace_back(words.name);
        }
    }
    return names;
}

std::string nameOf(Role role)
{
    return std::string(
        std::ranges::find(allRoles, role == Role::WeightOrTime ? Role::Weight : role, &RoleWords::role)->name);
}

std::optional<Role> roleOfHeader(std::string_view cell, TableOf table)
{
    std::string key = columnKey(cell);
    if (const std::optional<Role> role = roleOfKey(key, table)) {
        return role;
    }
    const std::optional<Role> numbered = roleOfKey(key.substr(0, key.find_last_not_of("0123456789") + 1), table);
    if (numbered == Role::Feature || (numbered == Role::Label && table != TableOf::Edges)) {
        return numbered;
    }
    if (table != TableOf::Edges) {
        if (key.find("mask") != std::string::npos) {
            return Role::Skip;
        }
        return endsInId(cell) ? std::optional(Role::Id) : std::nullopt;
    }
    // Such as FromNodeId and target_user.
    for (const std::string_view suffix : {"id", "idx", "index", "name", "node", "vertex", "user"}) {
        if (key.size() > suffix.size() + 1 && key.ends_with(suffix)) {
            key.resize(key.size() - suffix.size());
        }
    }
    const std::optional<Role> role = roleOfKey(key, table);
    return role && (*role <= Role::Item || *role == Role::Skip) ? role : std::nullopt;
}

std::optional<Role> likelyRoleOfHeader(std::string_view cell, TableOf table)
{
    const std::string key = columnKey(cell);
    if (table != TableOf::Edges) {
        const bool labels = isOneOf(key, "category community group") || key.ends_with("label") ||
                            key.ends_with("class") || key.starts_with("label");
        return labels ? std::optional(Role::Label) : std::nullopt;
    }
    if (isOneOf(key, "year day when snapshot timestep step created createdutc sent sentat sendtime starttime begintime "
                     "timems timesec timens utc") ||
        key.find("timestamp") != std::string::npos || (key.ends_with("date") && !key.ends_with("idate"))) {
        return Role::Time;
    }
    if (isOneOf(key, "cost costs distance dist length similarity")) {
        return Role::Weight;
    }
    return isOneOf(key, "type direction directed") ? std::optional(Role::Direction) : std::nullopt;
}

Roles parseRoles(std::string_view text, TableOf table)
{
    const std::string_view flag = columnsFlag(table);
    Roles roles;
    for (const std::string_view part : split(text, ',')) {
        const std::string word = lowercase(trimmed(part));
        const auto* named = std::ranges::find(allRoles, word, &RoleWords::name);
        const std::optional<Role> role = named != allRoles.end() && named->in(table) ? named->role
                                         : columnKey(word).empty()                   ? Role::Skip
                                                                                     : roleOfHeader(word, table);
        if (!role) {
            throw InputError(std::format("{}: {}", flag, unknownName("role", word, roleNames(table))));
        }
        // The rest of a table of edges is all features. In other tables, later roles count from the last column.
        if ((!isRepeatable(*role) && findFamily(roles, familyOf(*role))) ||
            (table == TableOf::Edges && findFamily(roles, Role::Features))) {
            throw InputError(std::format("{}: {} repeats a role, or follows features, which takes all the rest", flag,
                                         inQuotes(word)));
        }
        roles.push_back(*role);
    }
    if (table == TableOf::Edges && (!findFamily(roles, Role::Source) || !findFamily(roles, Role::Target))) {
        throw InputError("--columns: an edge needs a source, and a target or an item");
    }
    return roles;
}

Role familyOf(Role role)
{
    if (role == Role::TimeDayFirst || role == Role::TimeMonthFirst) {
        return Role::Time;
    }
    if (role == Role::Regression) {
        return Role::Label;
    }
    return role == Role::Item ? Role::Target : role;
}

std::optional<std::size_t> findFamily(const Roles& roles, Role family)
{
    const auto found = std::ranges::find(roles, family, familyOf);
    return found != roles.end() ? std::optional<std::size_t>(found - roles.begin()) : std::nullopt;
}

bool isRepeatable(Role role)
{
    return role == Role::Skip || role == Role::Feature || role == Role::Category || familyOf(role) == Role::Label;
}

} // namespace gnnscope
