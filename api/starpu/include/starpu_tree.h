#ifndef ORRERY_STARPU_TREE_H
#define ORRERY_STARPU_TREE_H

#include <starpu_config.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_tree {
  struct starpu_tree* nodes;
  struct starpu_tree* father;
  int arity;
  int id;
  int level;
  int is_pu;
};

void starpu_tree_prepare_children(unsigned arity, struct starpu_tree* father);
void starpu_tree_insert(struct starpu_tree* tree, int id, int level, int is_pu, int arity,
                        struct starpu_tree* father);
struct starpu_tree* starpu_tree_get(struct starpu_tree* tree, int id);
struct starpu_tree* starpu_tree_get_neighbour(struct starpu_tree* tree, struct starpu_tree* node,
                                              char* visited, char* present);
void starpu_tree_reset_visited(struct starpu_tree* tree, char* visited);
void starpu_tree_free(struct starpu_tree* tree);

#ifdef __cplusplus
}
#endif

#endif
