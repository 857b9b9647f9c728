// Another family, with no half floats: it runs every stream as it would one of over 8 bits.

#include "kernels/families/family.h"

namespace ebbscale::kernels {
namespace {

class FloatFamily : public Family {
 public:
  explicit FloatFamily(std::shared_ptr<const Family> base) : base_(std::move(base)) {}

  std::string name() const override { return base_->name(); }
  std::string label() const override { return "float " + name(); }
  int tile_count() const override { return base_->tile_count(); }
  std::vector<WorkGroup> work_groups() const override { return base_->work_groups(); }
  int rows_reached(const Term& term) const override { return base_->rows_reached(term); }

  Recipe chroma() const override { return base_->chroma(); }
  Recipe pyramid() const override { return base_->pyramid(); }
  Recipe search() const override { return base_->search(); }
  Recipe warp(Precision) const override { return base_->warp(Precision::fine); }

  bool fuses(const Graph& graph, const Chain& chain) const override {
    return base_->fuses(graph, chain);
  }

  Recipe chain(const Graph& graph, const Chain& chain, Precision, int tile) const override {
    return base_->chain(graph, chain, Precision::fine, tile);
  }

  Storage storage(const Graph& graph, int tensor, int width, int height, Precision) const override {
    return base_->storage(graph, tensor, width, height, Precision::fine);
  }

 private:
  std::shared_ptr<const Family> base_;
};

}  // namespace

std::unique_ptr<Family> make_float_family(std::shared_ptr<const Family> base) {
  return std::make_unique<FloatFamily>(std::move(base));
}

}  // namespace ebbscale::kernels
