#include "storage/schema.h"

#include <array>

namespace gnnscope {

Migrations workspaceMigrations()
{
    static constexpr std::array scripts{
        // Records are JSON, as in profiling/records_json.h. A run's bulk stands apart, so that lists stay quick.
        R"(
        CREATE TABLE comparisons (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            uuid TEXT NOT NULL UNIQUE,
            record TEXT NOT NULL
        );
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            comparison INTEGER NOT NULL REFERENCES comparisons (id) ON DELETE CASCADE,
            position INTEGER NOT NULL,
            summary TEXT NOT NULL,
            detail TEXT NOT NULL,
            UNIQUE (comparison, position)
        );
        )",
    };
    return scripts;
}

} // namespace gnnscope
