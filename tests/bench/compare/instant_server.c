// A server that takes no time, so that a load test measures its client: instant_server [http]
// Its one tool is `ping`. Over HTTP it listens on loopback, and prints its URL. It reads only what the benchmark sends.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CLIENTS = 256, MESSAGE_BYTES = 16384 };

static const struct {
  const char *method, *outcome;
} OUTCOMES[] = {
    {"\"tools/call\"", "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"PONG\"}]}"},
    {"\"tools/list\"", "\"result\":{\"tools\":[{\"name\":\"ping\",\"inputSchema\":{\"type\":\"object\"},"
                       "\"annotations\":{\"readOnlyHint\":true}}]}"},
    {"\"initialize\"", "\"result\":{\"protocolVersion\":\"2025-11-25\",\"serverInfo\":{\"name\":\"instant\","
                       "\"version\":\"1\"},\"capabilities\":{\"tools\":{}}}"},
    {"", "\"error\":{\"code\":-32601,\"message\":\"Method not found\"}"},
};

// Gives the length of the reply, which is 0 for a notification.
static int write_reply(const char *message, char *reply) {
  const char *id = strstr(message, "\"id\":");
  if (id == NULL) return 0;
  int known = 0;
  while (strstr(message, OUTCOMES[known].method) == NULL) known++;
  int id_length = strcspn(id, ",}");
  return snprintf(reply, MESSAGE_BYTES, "{\"jsonrpc\":\"2.0\",%.*s,%s}\n", id_length, id, OUTCOMES[known].outcome);
}

// One write for each reply, as real servers do.
static int serve_stdio(void) {
  char message[MESSAGE_BYTES], reply[MESSAGE_BYTES];
  while (fgets(message, sizeof message, stdin) != NULL) {
    if (write(STDOUT_FILENO, reply, write_reply(message, reply)) < 0) return 1;
  }
  return 0;
}

struct client {
  char request[MESSAGE_BYTES];
  int length;
};

// Answers once the request is whole. Gives 0 if the connection is over.
static int serve_client(int socket, struct client *client) {
  int count = read(socket, client->request + client->length, MESSAGE_BYTES - 1 - client->length);
  if (count <= 0) return 0;
  client->request[client->length += count] = '\0';
  const char *body = strstr(client->request, "\r\n\r\n"), *size = strcasestr(client->request, "content-length:");
  if (body == NULL || (size != NULL && (int)strlen(body + 4) < atoi(size + 15))) return 1;
  char reply[MESSAGE_BYTES] = "", response[2 * MESSAGE_BYTES];
  int length = write_reply(body, reply);
  const char *status = client->request[0] != 'P' ? "405 Method Not Allowed" : length > 0 ? "200 OK" : "202 Accepted";
  client->length = 0;
  length = sprintf(response, "HTTP/1.1 %s\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s", status,
                   length, reply);
  return send(socket, response, length, MSG_NOSIGNAL) == length;
}

static int serve_http(void) {
  static struct client clients[MOST_CLIENTS];
  struct pollfd sockets[MOST_CLIENTS] = {{.fd = socket(AF_INET, SOCK_STREAM, 0), .events = POLLIN}};
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  int listener = sockets[0].fd, count = 1, on = 1;
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, MOST_CLIENTS) != 0) return 1;
  getsockname(listener, (struct sockaddr *)&address, &size);
  printf("http://127.0.0.1:%d/mcp\n", ntohs(address.sin_port));
  fflush(stdout);
  while (poll(sockets, count, -1) > 0) {
    for (int index = count - 1; index > 0; index--) {
      if (sockets[index].revents == 0 || serve_client(sockets[index].fd, &clients[index])) continue;
      close(sockets[index].fd);
      sockets[index] = sockets[--count];
      clients[index] = clients[count];
    }
    if (sockets[0].revents != 0 && count < MOST_CLIENTS) {
      clients[count].length = 0;
      sockets[count++] = (struct pollfd){.fd = accept(listener, NULL, NULL), .events = POLLIN};
    }
  }
  return 1;
}

int main(int count, char **words) {
  return count > 1 && strcmp(words[1], "http") == 0 ? serve_http() : serve_stdio();
}
