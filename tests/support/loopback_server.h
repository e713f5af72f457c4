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
    std::string tag;                          ///< with one, it serves the rest of a file while the tag stays
    int busyFor = 0;                          ///< requests
    int requests = 0;
    std::size_t sentBytes = 0;

private:
    void answer(QTcpSocket& socket)
    {
        const QByteArray request = socket.readAll();
        const std::string path = request.split(' ').value(1).toStdString();
        const bool busy = busyFor-- > 0;
        std::string body = files.contains(path) && !busy ? files.at(path) : "";
        std::string head = files.contains(path) ? "200 OK" : "404 Not Found";
        if (busy) {
            head = "503 Service Unavailable";
        } else if (!tag.empty() && request.contains(QByteArray::fromStdString("If-Range: " + tag))) {
            const std::size_t from = std::stoul(request.mid(request.indexOf("bytes=") + 6).toStdString());
            head =
                std::format("206 Partial Content\r\nContent-Range: bytes {}-{}/{}", from, body.size() - 1, body.size());
            body.erase(0, from);
        }
        const std::string sent = body.substr(0, breaksOff ? body.size() - (body.size() / 2) : body.size());
        ++requests;
        sentBytes += sent.size();
        socket.write(QByteArray::fromStdString(std::format("HTTP/1.0 {}{}\r\nContent-Length: {}\r\n\r\n{}", head,
                                                           tag.empty() ? "" : "\r\nETag: " + tag, body.size(), sent)));
        socket.disconnectFromHost();
    }

    QTcpServer m_server;
};

} // namespace gnnscope
