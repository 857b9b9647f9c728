#include "proto/proof.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <stdexcept>

namespace ebbscale::proto {

std::string random_token() {
  std::array<unsigned char, token_size / 2> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    throw std::runtime_error("OpenSSL has no source of random numbers");
  }
  constexpr std::string_view digits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bytes) token += {digits[byte / 16], digits[byte % 16]};
  return token;
}

std::string proof_of(std::string_view secret, std::string_view challenge) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> proof{};
  unsigned size = 0;
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(challenge.data()), challenge.size(), proof.data(),
           &size) == nullptr) {
    throw std::runtime_error("OpenSSL cannot compute HMAC-SHA256");
  }
  return {proof.begin(), proof.begin() + size};
}

}  // namespace ebbscale::proto
