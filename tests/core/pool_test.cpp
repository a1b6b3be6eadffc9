#include "memory/pool.hpp"

#include <gtest/gtest.h>

#include <memory>

namespace orrery::core {
namespace {

struct PoolTest : ::testing::Test {
  std::unique_ptr<Pool> make(std::size_t budget) {
    return std::make_unique<Pool>(Pool::Source{.allocate = [this](std::size_t bytes) -> std::byte* {
                                                 if (held + bytes > capacity) return nullptr;
                                                 ++allocations;
                                                 held += bytes;
                                                 return new std::byte[bytes];
                                               },
                                               .free =
                                                   [this](std::byte* block, std::size_t bytes) {
                                                     held -= bytes;
                                                     delete[] block;
                                                   }},
                                  budget);
  }

  std::size_t capacity = 1 << 20;
  std::size_t held = 0;
  int allocations = 0;
};

TEST_F(PoolTest, ReusesBlocksAndReturnsThemAtTheEnd) {
  auto pool = make(1000);
  for (int round = 0; round < 10; ++round) pool->free(pool->allocate(100), 100);
  EXPECT_EQ(allocations, 1);
  pool.reset();
  EXPECT_EQ(held, 0U);
}

TEST_F(PoolTest, KeepsNoBlocksPastItsBudget) {
  const auto pool = make(1000);
  pool->free(pool->allocate(200), 200);
  pool->free(pool->allocate(900), 900);
  EXPECT_EQ(held, 900U);
}

TEST_F(PoolTest, DoesNotHoardBlocksOfEverySize) {
  const auto pool = make(1 << 20);
  for (std::size_t bytes = 100; bytes < 200; ++bytes) pool->free(pool->allocate(bytes), bytes);
  EXPECT_LE(held, 250U);
}

TEST_F(PoolTest, GivesBackKeptBlocksWhenTheSourceRunsOut) {
  capacity = 1000;
  const auto pool = make(1 << 20);
  pool->free(pool->allocate(100), 100);
  std::byte* block = pool->allocate(950);
  ASSERT_NE(block, nullptr);
  EXPECT_EQ(pool->allocate(51), nullptr);
  EXPECT_EQ(pool->peak_in_use(), 950U);
  pool->free(block, 950);
}

}  // namespace
}  // namespace orrery::core
