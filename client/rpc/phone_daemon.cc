#include "client/rpc/phone_daemon.h"

#include <fmt/format.h>

#include "proto/proof.h"

namespace ebbscale::client {
namespace {

// Only an installed daemon leaves one. Absent if there is none, and nothing listens either.
std::optional<std::string> read_secret(const Phone& phone) {
  const std::string command = fmt::format(
      "cat {} 2>/dev/null || {{ grep -q ' 00010000 .* @ebbscale$' /proc/net/unix && echo taken; }}",
      proto::phone_secret_file);
  const Outcome outcome = phone.attempt({.words = {"shell", command}});
  if (!outcome.ok() || outcome.output.empty()) return std::nullopt;
  if (outcome.output.back().size() == proto::token_size) return outcome.output.back();
  throw std::runtime_error(fmt::format(
      "what listens on {} has no secret to prove itself by, so it is an earlier release "
      "of the daemon or another program; run `ebbscale deploy`",
      phone.name()));
}

}  // namespace

std::optional<Connection> connect_to_phone(const Phone& phone) {
  // First, since the proof holds only for a connection that is made after this.
  const std::optional<std::string> secret = read_secret(phone);
  if (!secret) return std::nullopt;

  Connection connection(phone.open_tunnel(), "the daemon on " + phone.name(), {.phone = phone});
  const std::string challenge = proto::random_token();
  const std::optional<std::string> proof = connection.prove(challenge);
  if (!proof) return std::nullopt;
  // Each challenge gets one try, so the time that this takes gives nothing away.
  if (*proof != proto::proof_of(*secret, challenge)) {
    throw std::runtime_error(fmt::format(
        "what listens on {} cannot prove that it is the daemon, and was sent no video; an app may "
        "have taken its socket, so reboot the phone, and run `ebbscale deploy`",
        phone.name()));
  }

  const std::optional<std::string> version = connection.version();
  if (!version) return std::nullopt;
  if (*version == EBBSCALE_VERSION) return connection;
  throw std::runtime_error(fmt::format(
      "version mismatch: {} is {}, and this client is {}; run `ebbscale deploy` to replace it",
      connection.description(), *version, EBBSCALE_VERSION));
}

}  // namespace ebbscale::client
