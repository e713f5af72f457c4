#include "engine/language/functions.h"
#include "engine/language/model_file.h"
#include "engine/language/typed/typed_model.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

constexpr int mostRepeats = 1000;
constexpr int mostEvaluations = 1'000'000;
constexpr std::size_t deepestCalls = 16;

using Variables = std::map<std::string, Value>;
/// What a body returns. Empty until it reaches a `return`.
using Results = std::vector<Argument>;

/// Runs a model's statements once, with numbers known and rows symbolic. What remains is the operator graph.
class Compiler {
public:
    Compiler(const ModelFile& file, const ModelSizes& sizes, int classes, LoopRule loopRule = LoopRule::WhereUsed)
        : m_builder(sizes, loopRule),
          m_globals{{"x", m_builder.features()},
                    {"mean_log_degree", sizes.meanLogDegree},
                    {"classes", static_cast<double>(classes)},
                    {"true", 1.0},
                    {"false", 0.0},
                    {"edge_weight", EdgeData{EdgeFactor::Weight}},
                    {"edge_norm", EdgeData{EdgeFactor::Norm}},
                    {"edge_features", EdgeData{EdgeFactor::Features}},
                    {"now", Moment{Moment::Kind::Now}},
                    {"edge_age", TimeSpan{{Moment::Kind::Now}, {Moment::Kind::Edge}}},
                    {"events", BlockShape{.kind = BlockShape::Kind::Events}}}
    {
        if (sizes.nodes > 0) {
            m_globals.emplace("nodes", static_cast<double>(sizes.nodes));
        }
        const bool builtIn = std::ranges::count(builtInModels(), file.text, &ModelFile::text) > 0;
        for (Definition& definition : parseDefinitions(file.text, file.name)) {
            const Position position = definition.position;
            const std::string name = definition.name;
            definition.builtIn = builtIn;
            if (definition.isModel) {
                if (!m_model.name.empty()) {
                    position.fail("a file holds one model, and this is a second");
                }
                m_model = std::move(definition);
            } else if (!m_layers.emplace(name, std::move(definition)).second) {
                position.fail(std::format("{} is already defined", inQuotes(name)));
            }
        }
        if (m_model.name.empty()) {
            Position{.file = file.name}.fail("there is no model. Add one, such as 'model mine(hidden = 64):'");
        }
        for (const ModelFile& other : builtInModels()) {
            for (Definition& definition : parseDefinitions(other.text, other.name)) {
                definition.builtIn = true;
                if (!definition.isModel) {
                    m_layers.emplace(definition.name, definition);
                }
            }
        }
    }

    std::vector<ModelSetting> declaredSettings()
    {
        std::vector<ModelSetting> settings;
        for (const auto& [name, usual] : signatureOf(m_model)) {
            if (!usual || !std::holds_alternative<double>(*usual)) {
                m_model.position.fail(
                    std::format("the model's parameter {} needs a number as its default", inQuotes(name)));
            }
            settings.push_back({.name = name, .usual = std::get<double>(*usual)});
        }
        return settings;
    }

    Model compile(const std::map<std::string, double>& chosen, std::optional<Reduction> readout)
    {
        const std::vector<ModelSetting> declared = declaredSettings();
        std::map<std::string, double> settings;
        for (const ModelSetting& setting : declared) {
            settings[setting.name] = setting.usual;
        }
        for (const auto& [name, value] : chosen) {
            if (!settings.contains(name)) {
                throw InputError(
                    std::format("{}: {}", m_model.position.file, unknownName("setting", name, namesOf(declared))));
            }
            settings[name] = value;
        }
        const Results results = runBody(m_model, {settings.begin(), settings.end()});
        if (results.size() > 1) {
            results[1].position.fail("a model returns one value; only a layer can return several");
        }
        Model model = m_builder.finish(results.front(), readout);
        model.name = m_model.name;
        model.settings = settings;
        return model;
    }

    bool metTemporal() const { return m_builder.isTemporal(); }
    const std::optional<Position>& firstCrossing() const { return m_builder.firstCrossing(); }

private:
    Signature signatureOf(const Definition& definition)
    {
        Signature signature;
        for (const Definition::Parameter& parameter : definition.parameters) {
            signature.emplace_back(parameter.name, std::nullopt);
            if (parameter.usual) {
                signature.back().second = evaluate(*parameter.usual, {}).value;
            }
        }
        return signature;
    }

    Results runBody(const Definition& definition, Variables variables)
    {
        Results results = run(definition.body, variables);
        if (results.empty()) {
            definition.position.fail(std::format("{} never returns a value", inQuotes(definition.name)));
        }
        return results;
    }

    Results run(const std::vector<Statement>& body, Variables& variables)
    {
        Results returned;
        for (auto statement = body.begin(); statement != body.end() && returned.empty(); ++statement) {
            switch (statement->kind) {
            case Statement::Kind::Assign:
                assign(*statement, variables);
                break;
            case Statement::Kind::With:
                returned = runWith(*statement, variables);
                break;
            case Statement::Kind::Return:
                returned = evaluateAll(statement->values, variables);
                break;
            case Statement::Kind::Repeat:
                for (int left = evaluate(statement->values.front(), variables).wholeNumber(0, mostRepeats);
                     left > 0 && returned.empty(); --left) {
                    returned = run(statement->body, variables);
                }
                break;
            case Statement::Kind::If:
                returned = run(evaluate(statement->values.front(), variables).number() != 0 ? statement->body
                                                                                            : statement->otherwise,
                               variables);
                break;
            case Statement::Kind::WithSelfLoops: {
                const bool before = m_builder.setSelfLoops(true);
                returned = run(statement->body, variables);
                m_builder.setSelfLoops(before);
                break;
            }
            }
        }
        return returned;
    }

    void assign(const Statement& statement, Variables& variables)
    {
        const Results results = evaluateAll(statement.values, variables);
        if (results.size() != std::max<std::size_t>(statement.names.size(), 1)) {
            statement.position.fail(std::format("this gives {} to {}", formatCount(std::ssize(results), "value"),
                                                formatCount(std::ssize(statement.names), "name")));
        }
        for (std::size_t index = 0; index < statement.names.size(); ++index) {
            variables[statement.names[index]] = results[index].value;
        }
    }

    /// A call that stands alone may give several values. In a list, each expression gives one.
    Results evaluateAll(const std::vector<Expression>& expressions, const Variables& variables)
    {
        if (expressions.size() == 1 && expressions.front().kind == Expression::Kind::Call) {
            countEvaluation(expressions.front().position);
            return call(expressions.front(), variables);
        }
        Results results;
        for (const Expression& expression : expressions) {
            results.push_back(evaluate(expression, variables));
        }
        return results;
    }

    void countEvaluation(const Position& position)
    {
        if (++m_evaluations > mostEvaluations) {
            position.fail("the model is too large once its repeats and layers are unrolled");
        }
    }

    bool namesModule(const Statement& statement) const
    {
        const Expression& opened = statement.values.front();
        return opened.kind == Expression::Kind::Call && opened.text == "module" && !m_layers.contains("module");
    }

    Results runWith(const Statement& statement, Variables& variables)
    {
        const Expression& opened = statement.values.front();
        if (opened.kind != Expression::Kind::Name || !isOneOf(opened.text, "per_type per_relation") ||
            variables.contains(opened.text)) {
            return namesModule(statement) ? runInModule(statement, variables) : runInBlock(statement, variables);
        }
        const WeightsPer before =
            m_builder.setWeightsPer(opened.text == "per_type" ? WeightsPer::NodeType : WeightsPer::Relation);
        Results returned = run(statement.body, variables);
        m_builder.setWeightsPer(before);
        return returned;
    }

    Results runInModule(const Statement& statement, Variables& variables)
    {
        const Argument path = bind({{"path", {}}}, statement.values.front(), variables).front();
        const auto* text = std::get_if<std::string>(&path.value);
        if (text == nullptr || text->empty()) {
            path.position.fail("expected a module's path in quotes, such as \"convs.0\"");
        }
        std::string before = m_builder.setModule(*text);
        Results returned = run(statement.body, variables);
        m_builder.setModule(std::move(before));
        return returned;
    }

    Results runInBlock(const Statement& statement, Variables& variables)
    {
        const Argument chosen = evaluate(statement.values.front(), variables);
        const auto* shape = std::get_if<BlockShape>(&chosen.value);
        if (shape == nullptr) {
            chosen.position.fail("expected self_loops, per_type, per_relation, module(PATH), recent(N), uniform(N), "
                                 "slots(MAILBOX) or events");
        }
        const int before = m_builder.setBlock(m_builder.blockOf(*shape));
        Results returned = run(statement.body, variables);
        m_builder.setBlock(before);
        return returned;
    }

    Argument evaluate(const Expression& expression, const Variables& variables)
    {
        const Position& position = expression.position;
        countEvaluation(position);
        switch (expression.kind) {
        case Expression::Kind::Name:
            return {lookUp(expression, variables), position};
        case Expression::Kind::Call: {
            const Results results = call(expression, variables);
            if (results.size() > 1) {
                position.fail(std::format("{} returns {} values, so first give each a name, as in 'h, e = {}(...)'",
                                          expression.text, results.size(), expression.text));
            }
            return results.front();
        }
        case Expression::Kind::Binary: {
            const Argument left = evaluate(expression.operands[0], variables);
            const Argument right = evaluate(expression.operands[1], variables);
            return {applySign(m_builder, expression.text[0], left, right, position), left.position};
        }
        case Expression::Kind::Text:
            return {expression.text, position};
        case Expression::Kind::Number:
            break;
        }
        return {expression.number, position};
    }

    Value lookUp(const Expression& name, const Variables& variables) const
    {
        std::vector<std::string> known;
        for (const Variables* scope : {&variables, &m_globals}) {
            if (const auto found = scope->find(name.text); found != scope->end()) {
                const auto* data = scope == &m_globals ? std::get_if<EdgeData>(&found->second) : nullptr;
                return data != nullptr ? EdgeData{data->factor, m_builder.selfLoops()} : found->second;
            }
            std::ranges::transform(*scope, std::back_inserter(known), &Variables::value_type::first);
        }
        name.position.fail(unknownName("name", name.text, known));
    }

    Results call(const Expression& expression, const Variables& variables)
    {
        const auto found = m_layers.find(expression.text);
        // A file's own layer wins, so that no new function can break it. Built-in layers keep the function.
        const bool inOwnCode = m_calls.empty() || !m_calls.back()->builtIn;
        const bool isOwnLayer = inOwnCode && found != m_layers.end() && !found->second.builtIn;
        if (const Function* function = findFunction(expression.text); function != nullptr && !isOwnLayer) {
            std::vector<Argument> arguments = bind(function->parameters, expression, variables);
            arguments.resize(std::max<std::size_t>(arguments.size(), 1), {.position = expression.position});
            return {{function->call(m_builder, arguments), expression.position}};
        }
        if (found == m_layers.end()) {
            std::vector<std::string> known = namesOf(allFunctions());
            std::ranges::transform(m_layers, std::back_inserter(known), [](const auto& entry) { return entry.first; });
            expression.position.fail(unknownName("function or layer", expression.text, known));
        }
        const Definition& layer = found->second;
        if (std::ranges::count(m_calls, &layer) > 0 || m_calls.size() == deepestCalls) {
            expression.position.fail(
                std::format("a layer cannot call itself, and calls nest at most {} deep", deepestCalls));
        }
        m_calls.push_back(&layer);
        const Signature signature = signatureOf(layer);
        m_calls.pop_back();

        const std::vector<Argument> arguments = bind(signature, expression, variables);
        Variables locals;
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            locals[signature[index].first] = arguments[index].value;
        }
        const bool outermost = m_calls.empty();
        if (outermost) {
            m_builder.beginLayer({.definition = layer.name, .builtIn = layer.builtIn}, locals);
        }
        m_calls.push_back(&layer);
        Results results = runCalled(layer, locals, expression.position);
        m_calls.pop_back();
        for (Argument& result : results) {
            result.position = expression.position;
        }
        if (results.size() > 1) {
            m_builder.keepEdgeRows(results);
        }
        if (outermost) {
            m_builder.endLayer(results);
        }
        return results;
    }

    /// A fault inside a built-in layer is the caller's, and belongs at the call.
    Results runCalled(const Definition& layer, const Variables& locals, const Position& call)
    {
        try {
            if (layer.position.file == call.file) {
                return runBody(layer, locals);
            }
            // Where one built-in layer calls another, the outer call is the user's.
            const int before = m_builder.setCallLine(call.line);
            if (before != 0) {
                m_builder.setCallLine(before);
            }
            Results results = runBody(layer, locals);
            m_builder.setCallLine(before);
            return results;
        } catch (const ModelError& error) {
            if (error.file == call.file) {
                throw;
            }
            call.fail(std::format("in {} ({})", layer.name, error.what()));
        }
    }

    /// The call's arguments in the order of the signature.
    std::vector<Argument> bind(const Signature& signature, const Expression& call, const Variables& variables)
    {
        std::map<std::string, Argument> given;
        for (const Expression& operand : call.operands) {
            if (given.size() == signature.size()) {
                operand.position.fail(std::format("too many arguments: {} takes {}", call.text, signature.size()));
            }
            const std::string& name = operand.keyword.empty() ? signature[given.size()].first : operand.keyword;
            if (std::ranges::count(signature, name, &Signature::value_type::first) == 0) {
                operand.position.fail(std::format("{} has no parameter {}", call.text, inQuotes(name)));
            }
            if (!given.emplace(name, evaluate(operand, variables)).second) {
                operand.position.fail(std::format("{} is given twice", inQuotes(name)));
            }
        }
        std::vector<Argument> arguments;
        for (const auto& [name, usual] : signature) {
            if (given.contains(name)) {
                arguments.push_back(given.at(name));
            } else if (usual) {
                arguments.push_back({*usual, call.position});
            } else {
                call.position.fail(std::format("{} needs its argument {}", call.text, inQuotes(name)));
            }
        }
        return arguments;
    }

    ModelBuilder m_builder;
    Variables m_globals;
    Definition m_model;
    std::map<std::string, Definition> m_layers;
    std::vector<const Definition*> m_calls;
    int m_evaluations = 0;
};

/// Under the rule that a value keeps the edges on which it was written. Where the first release's rule differs, the
/// model gets a warning.
Model compileWithLoopRule(const ModelFile& file, const std::map<std::string, double>& settings, const ModelSizes& sizes,
                          int classes, std::optional<Reduction> readout)
{
    const auto underFirstRule = [&]() -> std::optional<Model> {
        try {
            return Compiler(file, sizes, classes, LoopRule::WhereUsed).compile(settings, readout);
        } catch (const ModelError&) {
            return std::nullopt;
        } catch (const NeedsMoreData&) {
            return std::nullopt;
        }
    };
    Compiler compiler(file, sizes, classes, LoopRule::WhereWritten);
    const auto warning = [&](std::string_view consequence) {
        const Position use = compiler.firstCrossing().value_or(Position());
        return std::format("{}, line {}: a value is written on one side of 'with self_loops' and used on the other. {}",
                           use.file, use.line, consequence);
    };
    try {
        Model model = compiler.compile(settings, readout);
        const std::optional<Model> before = compiler.firstCrossing() ? underFirstRule() : std::nullopt;
        if (before && !std::ranges::equal(model.operators, before->operators, {}, &Operator::aggregation,
                                          &Operator::aggregation)) {
            model.warnings.push_back(warning("It keeps the edges on which it was written. The first release gave it "
                                             "those of where it is used, so this result differs from that release's."));
        }
        return model;
    } catch (const ModelError&) {
        std::optional<Model> before = compiler.firstCrossing() ? underFirstRule() : std::nullopt;
        if (!before) {
            throw;
        }
        before->warnings.push_back(warning("It fits there only with that side's edges, so such values take the edges "
                                           "of where they are used. Write it on that side to make this plain."));
        return std::move(*before);
    }
}

/// Starts again each time that the model asks for more of the data.
Model compileWithData(const ModelFile& file, const std::map<std::string, double>& settings, ModelSizes sizes,
                      int classes, std::optional<Reduction> readout)
{
    for (;;) {
        try {
            return compileWithLoopRule(file, settings, sizes, classes, readout);
        } catch (const NeedsMoreData& need) {
            sizes = need.sizes;
        }
    }
}

} // namespace

std::vector<ModelSetting> settingsOf(const ModelFile& file)
{
    return Compiler(file, {}, 1).declaredSettings();
}

bool looksTemporal(const ModelFile& file)
{
    Compiler compiler(file, {.edgeFeatures = 1}, 1);
    try {
        compiler.compile({}, std::nullopt);
    } catch (const ModelError&) {    // NOLINT(bugprone-empty-catch): the made-up widths may be the only fault
    } catch (const NeedsMoreData&) { // NOLINT(bugprone-empty-catch): likewise
    }
    return compiler.metTemporal();
}

Model compileModel(const ModelFile& file, const std::map<std::string, double>& settings, const ModelSizes& sizes,
                   std::optional<Reduction> readout)
{
    Model model = compileWithData(file, settings, sizes, sizes.outputs, std::nullopt);
    if (readout && model.operators.back().domain == Domain::Nodes) {
        // Rows as narrow as the classes would starve the readout: GIN's two ReLUs for two classes die in a few steps.
        model = compileWithData(file, settings, sizes, embeddingWidth, readout);
    }
    if (model.sizes.edgeFeatures != sizes.edgeFeatures) {
        model.warnings.push_back(
            std::format("The edges have no features, so each gets {} seeded random ones.", model.sizes.edgeFeatures));
    }
    return withTypes(std::move(model), file.name);
}

} // namespace gnnscope
