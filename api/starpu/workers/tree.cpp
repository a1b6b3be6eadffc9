#include <starpu_tree.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "runtime/base.hpp"
#include "workers/host_map.hpp"

namespace {

std::span<starpu_tree> children(const starpu_tree& tree) {
  return {tree.nodes, tree.nodes != nullptr ? static_cast<std::size_t>(tree.arity) : 0};
}

std::span<int> workers_on(const starpu_tree& leaf) { return orrery::starpu::host_map().workers_on(leaf.id); }

template <class Accept>
starpu_tree* first_leaf(starpu_tree& tree, const Accept& accept) {
  if (tree.is_pu != 0) return accept(tree) ? &tree : nullptr;
  for (starpu_tree& child : children(tree)) {
    if (starpu_tree* leaf = first_leaf(child, accept)) return leaf;
  }
  return nullptr;
}

}  // namespace

void starpu_tree_insert(starpu_tree* tree, int id, int level, int is_pu, int arity, starpu_tree* father) {
  *tree = {.nodes = nullptr, .father = father, .arity = arity, .id = id, .level = level, .is_pu = is_pu};
}

void starpu_tree_prepare_children(unsigned arity, starpu_tree* father) {
  father->arity = static_cast<int>(arity);
  father->nodes = arity != 0 ? orrery::starpu::allocate_zeroed<starpu_tree>(arity) : nullptr;
}

void starpu_tree_free(starpu_tree* tree) {
  for (starpu_tree& child : children(*tree)) starpu_tree_free(&child);
  std::free(tree->nodes);
  tree->nodes = nullptr;
  tree->arity = 0;
}

starpu_tree* starpu_tree_get(starpu_tree* tree, int id) {
  return first_leaf(*tree, [id](const starpu_tree& leaf) { return leaf.id == id; });
}

starpu_tree* starpu_tree_get_neighbour(starpu_tree* tree, starpu_tree* node, char* visited, char* present) {
  const auto has_unvisited = [&](const starpu_tree& leaf) {
    return std::ranges::any_of(workers_on(leaf),
                               [&](int id) { return present[id] != 0 && visited[id] == 0; });
  };
  for (starpu_tree* around = node != nullptr ? node : tree; around != nullptr; around = around->father) {
    if (starpu_tree* leaf = first_leaf(*around, has_unvisited)) return leaf;
    if (around == tree) break;
  }
  return nullptr;
}

void starpu_tree_reset_visited(starpu_tree* tree, char* visited) {
  first_leaf(*tree, [&](const starpu_tree& leaf) {
    for (const int id : workers_on(leaf)) visited[id] = 0;
    return false;
  });
}
