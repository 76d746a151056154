// The market of a book's rows: the job's, with the spot, volatility, rate and dividend yield that a row gives.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "engine/job.hpp"
#include "input/node.hpp"
#include "models/registry.hpp"
#include "products/registry.hpp"

namespace pathfold {

constexpr std::array<std::string_view, 4> kRowMarketKeys{"spot", "vol", "rate", "dividend_yield"};

struct BookMarket {
  Clock clock;
  std::optional<Curve> rate;
  std::vector<Asset> assets;
  std::vector<InputNode> asset_tables;  // as written, to read a model again with other market data
  Correlation correlation;
  std::vector<bool> is_correlation_given;  // by asset
};

// Any number of threads may use one at once.
class RowMarkets {
 public:
  explicit RowMarkets(BookMarket market);

  const Clock& clock() const { return market_.clock; }
  // The row's trade, with its own market if it has one.
  Trade read(Fields& row) const;

 private:
  struct ModelSource {
    const ModelKind* kind = nullptr;
    InputNode::Table keys;  // the model's own
    bool has_vol = false;
  };

  bool stands_alone(Fields& row) const;
  Trade read_alone(Fields& row) const;
  Curve read_rate(Fields& row) const;
  void require_correlations(Fields& row, const std::vector<int>& assets) const;
  Asset read_asset(Fields& row, int asset, std::size_t position, std::size_t count, const Curve& rate) const;
  std::shared_ptr<const Model> read_model_again(Fields& row, int asset, const InputNode* vol,
                                                const Underlying& underlying, const Curve& rate) const;

  BookMarket market_;
  std::vector<AssetName> names_;
  std::vector<ModelSource> sources_;
  // Fitting a surface takes milliseconds, and the rows on one asset tend to repeat its market data.
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Model>> fitted_;
};

}  // namespace pathfold
