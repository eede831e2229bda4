const spruces = [0, 1, 2, 3].flatMap((row) =>
  Array.from(
    { length: 11 },
    (_, i) => `{species: spruce, at: [${1.5 * (i - 5) + 0.4 * row}, ${8 + 3 * row}], height: 16}`,
  ),
);

/** From the south, tree 0 is behind four close rows of spruces, and tree 1 is in front of them. */
export const SCREENED = `sough: 1
wind: {speed: 0}
trees: [{species: birch, height: 8}, {species: birch, at: [0, 28], height: 8}, ${spruces.join(", ")}]
`;
