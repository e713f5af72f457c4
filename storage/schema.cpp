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
        // A record as in storage/answer.h, and the way from a sweep to its points.
        R"(
        CREATE TABLE answers (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            uuid TEXT NOT NULL UNIQUE,
            record TEXT NOT NULL
        );
        ALTER TABLE comparisons ADD COLUMN sweep TEXT;
        CREATE INDEX comparisons_by_sweep ON comparisons (sweep);
        )",
    };
    return scripts;
}

} // namespace gnnscope
