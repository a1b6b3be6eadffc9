#include "graph/graph.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>
#include <vector>

#include "data/datum.hpp"

namespace orrery::core {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct GraphTest : ::testing::Test {
  struct Added {
    Node* node;
    bool ready;
  };

  Added add(const std::vector<Access>& accesses) {
    Node& node = graph.take(accesses.size(), 0);
    graph.number(node, accesses);
    return {&node, graph.link(node, {})};
  }

  std::vector<Node*> finish(Added added) {
    NodeList ready;
    Graph::finish(*added.node, ready);
    std::vector<Node*> released;
    while (Node* node = ready.pop()) released.push_back(node);
    NodeList finished;
    finished.push(*added.node);
    graph.recycle(finished);
    return released;
  }

  Graph graph;
  Datum x;
  Datum y;
};

TEST_F(GraphTest, ReadersFollowTheWriterButNotEachOther) {
  const auto writer = add({{&x, Mode::write}});
  const auto first = add({{&x, Mode::read}});
  const auto second = add({{&x, Mode::read}});
  EXPECT_TRUE(writer.ready);
  EXPECT_FALSE(first.ready || second.ready);
  EXPECT_THAT(finish(writer), ElementsAre(first.node, second.node));
}

TEST_F(GraphTest, AWriterFollowsAnyNumberOfReaders) {
  std::vector<Added> readers(100);
  for (Added& reader : readers) reader = add({{&x, Mode::read}});
  const auto writer = add({{&x, Mode::write}});
  for (std::size_t i = 1; i < readers.size(); ++i) EXPECT_THAT(finish(readers[i]), IsEmpty());
  EXPECT_THAT(finish(readers[0]), ElementsAre(writer.node));
}

TEST_F(GraphTest, TwoNodesShareOneEdge) {
  const auto first = add({{&x, Mode::write}, {&y, Mode::write}});
  const auto second = add({{&x, Mode::read}, {&y, Mode::read_write}});
  EXPECT_EQ(second.node->edges.size(), 1U);
  EXPECT_THAT(finish(first), ElementsAre(second.node));
}

TEST_F(GraphTest, AHandlePassedTwiceHasItsModesMerged) {
  const auto both = add({{&x, Mode::read}, {&x, Mode::write}});
  EXPECT_TRUE(both.ready);
  EXPECT_EQ(both.node->operands[0].mode, Mode::read_write);
  EXPECT_FALSE(add({{&x, Mode::read}}).ready);
}

TEST_F(GraphTest, ARecycledNodeIsNotMistakenForItsFormerSelf) {
  const auto old = add({{&x, Mode::write}});
  finish(old);
  int taken = 0;
  while (taken < 1000 && add({{&y, Mode::write}}).node != old.node) ++taken;
  EXPECT_LT(taken, 64);
  EXPECT_TRUE(add({{&x, Mode::read}}).ready);
}

TEST_F(GraphTest, NodesThatStayUnfinishedAreNeverReusedAndWasteLittleRoom) {
  std::mt19937 random{1};
  std::set<Node*> seen;
  std::set<Node*> staying;
  for (int i = 0; i < 50000; ++i) {
    const auto reader = add({{&x, Mode::read}});
    ASSERT_FALSE(staying.contains(reader.node));
    seen.insert(reader.node);
    if (random() % 20 == 0) {
      staying.insert(reader.node);
    } else {
      finish(reader);
    }
  }
  EXPECT_EQ(graph.unfinished().size(), staying.size());
  EXPECT_LE(seen.size(), staying.size() * 4 / 3 + 64);
}

TEST_F(GraphTest, EndlessReadingTakesBoundedMemory) {
  std::set<Node*> nodes;
  for (int i = 0; i < 10000; ++i) {
    const auto reader = add({{&x, Mode::read}});
    nodes.insert(reader.node);
    finish(reader);
  }
  EXPECT_LE(nodes.size(), 64U);
  EXPECT_LE(x.order.readers.capacity(), 16U);
}

}  // namespace
}  // namespace orrery::core
