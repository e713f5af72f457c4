#pragma once

#include <QCoreApplication>
#include <QEventLoop>
#include <QProcess>

#include <map>
#include <string>
#include <vector>

namespace gnnscope {

struct Outcome {
    int status = -1;
    std::string output;
    std::string errors;
};

/// A program of this build.
inline std::string builtProgram(const std::string& name)
{
    return QCoreApplication::applicationDirPath().toStdString() + "/" + name;
}

/// Runs it with these variables and no others, while this process goes on handling events.
inline Outcome runProgram(const std::string& program, const std::vector<std::string>& arguments,
                          const std::string& folder, const std::map<std::string, std::string>& variables)
{
    QProcessEnvironment environment;
    for (const char* ofSanitizers : {"ASAN_OPTIONS", "LSAN_OPTIONS"}) {
        environment.insert(QString::fromUtf8(ofSanitizers), qEnvironmentVariable(ofSanitizers));
    }
    for (const auto& [name, value] : variables) {
        environment.insert(QString::fromStdString(name), QString::fromStdString(value));
    }
    QStringList words;
    for (const std::string& argument : arguments) {
        words << QString::fromStdString(argument);
    }
    QProcess process;
    QEventLoop loop;
    QObject::connect(&process, &QProcess::finished, &loop, &QEventLoop::quit);
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(QString::fromStdString(folder));
    process.start(QString::fromStdString(program), words);
    if (!process.waitForStarted()) {
        return {.errors = process.errorString().toStdString()};
    }
    loop.exec();
    return {.status = process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            .output = process.readAllStandardOutput().toStdString(),
            .errors = process.readAllStandardError().toStdString()};
}

} // namespace gnnscope
