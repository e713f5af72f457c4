#include "engine/formats/foreign.h"

#include "engine/formats/bytes/input.h"
#include "engine/formats/text/fields.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {

std::string startOf(const Location& file)
{
    constexpr std::size_t bytes = 4096;
    const std::string start = Input(file).readUpTo(bytes);
    return lowercase(trimmed(std::string_view(start).substr(start.starts_with("\xef\xbb\xbf") ? 3 : 0)));
}

void refuseForeign(const Location& file, bool mayBePickle)
{
    struct Signature {
        std::string_view starts; ///< any of them, between bars
        std::string_view what;
    };
    constexpr auto signatures = std::to_array<Signature>({
        {"<!doctype|<html|<head|<body|<!--",
         "a web page, most likely an error page that was saved in place of the data. Download it again"},
        {"version https://git-lfs", "a Git LFS pointer, not the data. Fetch that with git lfs pull"},
        {"<?xml|<error", "XML, but neither GraphML nor GEXF. It may be a server's error"},
        {"{\"|{\n|{\r|{ |[{|[[|[\n|[\r",
         "JSON: a graph in a format that is not read, or a server's error. Save a graph's edges as CSV"},
        {"digraph |graph {|strict graph|strict digraph", "DOT, which is not read. Save the graph as GraphML or CSV"},
        {"<graphml|<gexf|graph [|*vertices|matlab 5.0|matlab 7.3",
         "a whole graph, where a table or an array is needed"},
        {"\x89hdf|sqlite format|%pdf-|\xd0\xcf\x11\xe0|7z\xbc\xaf|rar!|arrow1",
         "a binary format that is not read. Save the data as CSV, Parquet or .npz"},
        {"\x80\x02\x8a\nl\xfc\x9c",
         "a file of torch.save in its format from before PyTorch 1.6. Load and save it again"},
        {"\x80\x02|\x80\x03|\x80\x04|\x80\x05",
         "a Python pickle. Only Planetoid's are read, so save the data with torch.save, or as CSV or .npz"},
    });
    const std::string start = startOf(file);
    for (const Signature& signature : std::span(signatures).first(signatures.size() - (mayBePickle ? 1 : 0))) {
        if (std::ranges::any_of(split(signature.starts, '|'),
                                [&](std::string_view text) { return start.starts_with(text); })) {
            throw file.error(std::format("line 1: this is {}", signature.what));
        }
    }
    const std::string_view line = split(start, '\n').front();
    for (const std::string_view words : {"not found", "forbidden", "access denied", "too many requests", "server error",
                                         "bad gateway", "service unavailable", "unauthorized"}) {
        if (std::ranges::count(start, '\n') < 3 && !isComment(line) && line.find(words) != std::string_view::npos) {
            throw file.error(std::format(
                "line 1: {} is a server's error page, saved in place of the data. Download it again", inQuotes(line)));
        }
    }
}

} // namespace gnnscope
