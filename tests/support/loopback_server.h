#pragma once

#include <QTcpServer>
#include <QTcpSocket>

#include <format>
#include <map>
#include <string>

namespace gnnscope {

/// Serves files over HTTP on this machine alone, while the test's event loop runs.
class LoopbackServer {
public:
    LoopbackServer()
    {
        m_server.listen(QHostAddress::LocalHost);
        QObject::connect(&m_server, &QTcpServer::newConnection, &m_server, [this] {
            QTcpSocket* socket = m_server.nextPendingConnection();
            QObject::connect(socket, &QTcpSocket::readyRead, socket, [this, socket] { answer(*socket); });
        });
    }

    std::string address() const { return std::format("http://127.0.0.1:{}", m_server.serverPort()); }

    std::map<std::string, std::string> files; ///< by path, such as /a.txt
    bool breaksOff = false;                   ///< halfway through each file
    int requests = 0;

private:
    void answer(QTcpSocket& socket)
    {
        const std::string path = socket.readAll().split(' ').value(1).toStdString();
        const std::string body = files.contains(path) ? files.at(path) : "";
        ++requests;
        socket.write(QByteArray::fromStdString(std::format(
            "HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}", files.contains(path) ? "200 OK" : "404 Not Found",
            body.size(), body.substr(0, body.size() / (breaksOff ? 2 : 1)))));
        socket.disconnectFromHost();
    }

    QTcpServer m_server;
};

} // namespace gnnscope
