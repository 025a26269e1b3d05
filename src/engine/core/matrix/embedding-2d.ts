/** Two coordinates for each cell, for figures: the object's UMAP or t-SNE, or two principal components. */
export interface Embedding2d {
  readonly name: string;
  readonly x: Float32Array;
  readonly y: Float32Array;
}
