// The constants of the block motion that docs/models.md defines. A model is trained on them.
#pragma once

namespace ebbscale::kernels::motion {

inline constexpr int block = 8;
inline constexpr int rim = 2;  // a block is matched over a window this much larger on every side
inline constexpr int window = block + 2 * rim;
inline constexpr int levels = 3;
inline constexpr int top_reach = 4;
inline constexpr int length_cost = 2;  // added to a difference for each pixel of a vector's length
inline constexpr int noise = 2 * window * window;
// Keeps the fraction near zero where the window has no gradient to go by.
inline constexpr int stiffness = 3600;
inline constexpr int snaps_per_pixel = 40;  // a fraction under one of these becomes zero

// Round the pyramid's base, and halved at each level: no search reads beyond it.
inline constexpr int margin = 32;

}  // namespace ebbscale::kernels::motion
