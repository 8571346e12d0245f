/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/**
 * Divides a box among weights, the largest first, by halving them along its longer side.
 * @param {number[]} weights @param {Box} box
 * @returns {Box[]}
 */
export function treemap(weights, box) {
  if (weights.length < 2) return weights.map(() => box);
  const total = weights.reduce((sum, weight) => sum + weight);
  let [cut, first] = [1, weights[0]];
  while (cut < weights.length - 1 && first + weights[cut] / 2 < total / 2) first += weights[cut++];
  const { x, y, width, height } = box;
  const share = first / total;
  // Names are wide, so rooms are too.
  const halves =
    width > 1.7 * height && width > 170
      ? [
          { ...box, width: width * share },
          { ...box, x: x + width * share, width: width * (1 - share) },
        ]
      : [
          { ...box, height: height * share },
          { ...box, y: y + height * share, height: height * (1 - share) },
        ];
  return [...treemap(weights.slice(0, cut), halves[0]), ...treemap(weights.slice(cut), halves[1])];
}
