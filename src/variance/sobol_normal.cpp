#include "variance/sobol_normal.hpp"

#include <array>
#include <span>

namespace pathfold {
namespace {

// A longer array lives in a GPU thread's own memory, and so does each value that crosses the edge of a region.
constexpr int kLongestGuardedArray = 4;

// Giles's form of the normal quantile: z / x, with x = 2u - 1, is smooth in w = -log(1 - x^2). These are Chebyshev
// fits, lowest power first, in w - 3.125 up to w = 6.25, and in sqrt(w) - 3.55 beyond.
constexpr std::array kQuantileCentreSingle{2.338620710026593,       0.33963495712162156,    -0.008532916546056164,
                                           -0.0010475061592133792,  0.00026411767951630365, -1.9639211597275098e-05,
                                           -1.9515783487871654e-06, 6.019780914818225e-07,  -3.6278646195396985e-08,
                                           -6.516196180268572e-09,  9.876416004034884e-10};
constexpr std::array kQuantileCentreDouble{2.338620710026593,       0.3396349586916338,     -0.00853289917473268,
                                           -0.0010475115228974965,  0.0002640820370496496,  -1.96329191883679e-05,
                                           -1.9310470072456245e-06, 5.989316382701294e-07,  -4.112346626546485e-08,
                                           -5.830252698394645e-09,  1.4907248714722204e-09, -7.395425878184639e-11,
                                           -1.9164233405585982e-11, 3.455844374229206e-12,  -2.0893021970505095e-14,
                                           -4.465937359082972e-14,  3.3063709463285557e-15};
constexpr std::array kQuantileTailSingle{4.788332109974866,     1.425076410669138,       0.004219321477499523,
                                         -0.002625251009126488, 0.0013164526702632517,   -0.00080949098115788,
                                         0.0005426510876954439, -0.00026994716558617675, 6.28226598694724e-05};
constexpr std::array kQuantileTailDouble{4.788332100200539,       1.4250769166254094,      0.004218571088340567,
                                         -0.0026310584831825507,  0.001327531138670312,    -0.0007948043094806089,
                                         0.000505364365378808,    -0.0002742332933829825,  0.00010576443729939622,
                                         -1.7009580032819643e-05, -1.2530820755648297e-05, 1.268767095137812e-05,
                                         -3.948364023514668e-06,  -8.938310107993876e-07,  6.380550957496437e-07};

Value horner(Value x, std::span<const double> coefficients) {
  Value sum = coefficients.back();
  for (std::size_t i = coefficients.size() - 1; i-- > 0;) sum = sum * x + coefficients[i];
  return sum;
}

}  // namespace

Value normal_of_sobol(Value folded, Precision precision) {
  const Value size = abs(folded);
  const Value minus_w = log(size * (2 - size));
  const auto fit = [&](Value x, std::span<const double> in_single, std::span<const double> in_double) {
    return horner(x, precision == Precision::single ? in_single : in_double);
  };
  const Value centre = fit(-3.125 - minus_w, kQuantileCentreSingle, kQuantileCentreDouble);
  const Value tail = fit(sqrt(-minus_w) - 3.55, kQuantileTailSingle, kQuantileTailDouble);
  const Op choose = folded.width() <= kLongestGuardedArray ? Op::guard : Op::select;
  return apply(choose, minus_w < -6.25, tail, centre) * (folded + select(folded < 0, 1, -1));
}

}  // namespace pathfold
