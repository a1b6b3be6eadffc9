#include <starpu_hash.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace {

constexpr std::uint32_t castagnoli = 0x1EDC6F41;

constexpr auto remainders = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t rest = byte << 24;
    for (int bit = 0; bit < 8; ++bit) rest = (rest << 1) ^ ((rest >> 31) * castagnoli);
    table[byte] = rest;
  }
  return table;
}();

}  // namespace

uint32_t starpu_hash_crc32c_be_n(const void* bytes, size_t count, uint32_t crc) {
  for (const unsigned char byte : std::span{static_cast<const unsigned char*>(bytes), count})
    crc = (crc << 8) ^ remainders[(crc >> 24) ^ byte];
  return crc;
}

uint32_t starpu_hash_crc32c_be(uint32_t value, uint32_t crc) {
  return starpu_hash_crc32c_be_n(&value, sizeof value, crc);
}

uint32_t starpu_hash_crc32c_be_ptr(void* address, uint32_t crc) {
  return starpu_hash_crc32c_be_n(static_cast<const void*>(&address), sizeof address, crc);
}

uint32_t starpu_hash_crc32c_string(const char* text, uint32_t crc) {
  return starpu_hash_crc32c_be_n(text, std::strlen(text), crc);
}
