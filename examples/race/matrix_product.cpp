// Raced by matrix_product.py.
#include <bakeoff/race.hpp>

using Matrix = bakeoff::Shaped<float>;

Matrix three_loops(const Matrix& a, const Matrix& b) {
  const auto n = static_cast<size_t>(a.shape[0]);
  Matrix c{a.shape, std::vector<float>(n * n)};
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = 0; k < n; ++k) {
      for (size_t j = 0; j < n; ++j) c.values[i * n + j] += a.values[i * n + k] * b.values[k * n + j];
    }
  }
  return c;
}
BAKEOFF_CANDIDATE(three_loops);
