// A k-d tree whose nodes are ranges of the samples, and whose leaves are whole blocks of them.
#pragma once

#include <vector>

#include "core/parallel.h"

namespace spd {

inline constexpr int kLeaf = 32;  // Leaf k holds samples kLeaf k to kLeaf (k + 1) - 1.

// Nodes are stored in preorder, so the left child of node i is i + 1.
struct Node {
  Index begin, end, right = 0;
  int axis = 0;
  double split = 0;

  bool is_leaf() const { return right == 0; }
};

// Fills `order`, which has an entry for each row of `points`, with the rows in the tree's order.
std::vector<Node> grow_tree(const double* points, int d, std::vector<Index>& order,
                            Execution& execution);

// The leaf whose cell holds each lane's point.
void find_leaves(const std::vector<Node>& nodes, const Block* x, Index* leaves);

}  // namespace spd
