import { least, sum } from 'd3-array';
import { type Embedding, computeDistance, getRow } from '../../../../engine/core/neighbors/points';
import type { MstEdge, Microclusters } from './microclusters';
import {
  isShallow,
  mergeRegions,
  type Region,
  computeRoundingCv,
  computeEffectiveRoundingCv,
} from './allocation';

/** A population with this fraction of the cells keeps its own metacell, whatever its depth. */
const RARE_FRACTION = 0.004;
/**
 * The minimum gap that protects a rare population. Narrower gaps are kept only while depth stays
 * even.
 */
const WIDE_GAP = 0.35;
const MIN_CELLS = 5;
/** The minimum depth of a population that has fewer than `RARE_FRACTION` of the cells. */
const MIN_DEPTH = 0.5;
/**
 * A population of at least this depth is not rare: it fills a metacell even if it shares another.
 */
const MAX_RARE_DEPTH = 2;
/** The minimum gap between cell types. A rare cell type is never merged to even the depth. */
const TYPE_GAP = 1.05;
/**
 * If shallow populations contain more than this fraction of the cells, gamma is too coarse to
 * resolve them, and only gaps wider than `TYPE_GAP` are protected.
 */
const FRAGMENTED_FRACTION = 0.3;
/** Rare populations may raise the depth of other metacells to at most this value. */
const MAX_DEPTH = 1.5;
/**
 * The maximum rounding CV before gaps are closed: any gaps first, then those around small
 * populations.
 */
const MAX_ROUNDING_CV = { any: 0.12, small: 0.13 };

type Endpoints = Pick<MstEdge, 'from' | 'to'>;

/** Disjoint sets of microclusters, which are merged along spanning-tree edges. */
class Populations {
  readonly cellCount: number;
  /** The minimum cell count of a rare population. */
  readonly minRareCells: number;
  private readonly microclusterRegions: Region[];
  private readonly edges: MstEdge[];

  constructor(microclusters: readonly Region[], edges: readonly MstEdge[]) {
    this.cellCount = mergeRegions(microclusters).cellCount;
    this.minRareCells = Math.max(MIN_CELLS, RARE_FRACTION * this.cellCount);
    this.microclusterRegions = [...microclusters];
    this.edges = [...edges].sort((a, b) => a.distance - b.distance);
  }

  get regions(): Region[] {
    return [...new Set(this.microclusterRegions)];
  }

  /**
   * Returns the distinct populations at the endpoints of an edge: two, or one if they are merged.
   */
  getEndpointRegions({ from, to }: Endpoints): Region[] {
    return [...new Set([this.microclusterRegions[from], this.microclusterRegions[to]])];
  }

  isRare({ cellCount, depth }: Region): boolean {
    return cellCount >= this.minRareCells && depth < MAX_RARE_DEPTH;
  }

  getRareEndpoints(edge: Endpoints): Region[] {
    return this.getEndpointRegions(edge).filter(end => this.isRare(end));
  }

  mergeEndpoints(edge: Endpoints): void {
    const merged = mergeRegions(this.getEndpointRegions(edge));
    for (const microcluster of merged.microclusters)
      this.microclusterRegions[microcluster] = merged;
  }

  /**
   * Visits the edges in ascending order of distance, and merges the endpoints if `shouldMerge`
   * holds.
   */
  mergeWhere(shouldMerge: (edge: MstEdge) => boolean): void {
    for (const edge of this.edges)
      if (this.getEndpointRegions(edge).length > 1 && shouldMerge(edge)) this.mergeEndpoints(edge);
  }
}

/** Returns the closest pair of microclusters between `population` and `others`. */
function findShortestEdge(
  population: Region,
  others: Region[],
  centers: Embedding,
): Endpoints | undefined {
  const targets = others.flatMap(other => other.microclusters);
  const pairs = population.microclusters.flatMap(from => targets.map(to => ({ from, to })));
  return least(pairs, ({ from, to }) =>
    computeDistance(getRow(centers, from), getRow(centers, to)),
  );
}

function isOffTarget({ depth }: Region, maxCv: number): boolean {
  return Math.abs(depth / Math.round(depth) - 1) > maxCv;
}

/** Merges each population that is below the minimum size into a neighboring one. */
function mergeTinyPopulations(populations: Populations, centers: Embedding): void {
  const isTooSmall = (region: Region) =>
    region.cellCount < (region.depth < MIN_DEPTH ? populations.minRareCells : MIN_CELLS);
  const hasTinyEndpoint = (edge: MstEdge) => populations.getEndpointRegions(edge).some(isTooSmall);
  const separatesRare = (edge: MstEdge) =>
    edge.distance > WIDE_GAP && populations.getRareEndpoints(edge).length > 0;

  populations.mergeWhere(edge => hasTinyEndpoint(edge) && !separatesRare(edge));
  // Outliers such as doublets join a common population, because they would dominate a rare one.
  const common = populations.regions.filter(
    region => !isTooSmall(region) && !populations.isRare(region),
  );
  for (const tiny of populations.regions.filter(isTooSmall)) {
    const shortestEdge = findShortestEdge(tiny, common, centers);
    if (shortestEdge) populations.mergeEndpoints(shortestEdge);
  }
  populations.mergeWhere(hasTinyEndpoint);
}

/**
 * Closes the gaps that make depth uneven: the narrowest first, and those around small populations
 * last.
 */
function mergeForEvenDepth(populations: Populations, metacellCount: number): void {
  const isSmall = (region: Region) => populations.isRare(region) && region.depth < 1;
  const isFragmented =
    mergeRegions(populations.regions.filter(isSmall)).cellCount >
    FRAGMENTED_FRACTION * populations.cellCount;
  const isProtected = (edge: MstEdge) => {
    const rare = populations.getRareEndpoints(edge);
    if (edge.distance > TYPE_GAP) return rare.length > 0;
    return edge.distance > WIDE_GAP && !isFragmented && rare.some(isShallow);
  };
  const exceedsMetacellCount = () =>
    sum(populations.regions, region => Math.max(1, region.depth / MAX_DEPTH)) > metacellCount;
  const causesUnevenDepth = (edge: MstEdge, maxCv: number) => {
    const ends = populations.getEndpointRegions(edge);
    const computeCv = ends.some(isShallow) ? computeRoundingCv : computeEffectiveRoundingCv;
    return (
      ends.some(region => isOffTarget(region, maxCv)) &&
      computeCv(populations.regions, metacellCount) > maxCv
    );
  };
  const mustMerge = (edge: MstEdge, maxCv: number) =>
    !isProtected(edge) && (exceedsMetacellCount() || causesUnevenDepth(edge, maxCv));

  populations.mergeWhere(
    edge =>
      (isFragmented || !populations.getEndpointRegions(edge).some(isSmall)) &&
      mustMerge(edge, MAX_ROUNDING_CV.any),
  );
  populations.mergeWhere(edge => mustMerge(edge, MAX_ROUNDING_CV.small));
  populations.mergeWhere(exceedsMetacellCount);
}

/**
 * Returns the populations that no metacell crosses. They are separated by the gaps between
 * microclusters, as far as rounding to `metacellCount` metacells allows.
 */
export function findPopulations(
  regions: readonly Region[],
  microclusters: Microclusters,
  metacellCount: number,
): Region[] {
  const populations = new Populations(regions, microclusters.edges);
  populations.mergeWhere(edge => !edge.isGap);
  mergeTinyPopulations(populations, microclusters.centers);
  mergeForEvenDepth(populations, metacellCount);
  return populations.regions;
}
