import type { KernelState, ObjectInfo } from '../../session/protocol';
import type { IKernelSession } from '../../session/tokens';
import type { IObjectCache } from '../tokens';

export class ObjectCache implements IObjectCache {
  variables: readonly string[] | null = null;

  private objects: readonly ObjectInfo[] = [];
  private readonly geneNames = new Map<string, Promise<string[]>>();

  constructor(private readonly session: IKernelSession) {}

  getObject(variable: string | null): ObjectInfo | null {
    return this.objects.find(object => object.variable === variable) ?? null;
  }

  getGeneNames(variable: string, layer: string | null): Promise<string[]> {
    const key = JSON.stringify([variable, layer]);
    if (!this.geneNames.has(key)) {
      this.geneNames.set(key, this.session.request('get_gene_names', { variable, layer }));
    }
    return this.geneNames.get(key)!;
  }

  /** `state` is null if the kernel is disconnected. */
  update(state: KernelState | null): void {
    this.variables = state?.variables ?? null;
    this.objects = state?.objects ?? [];
    this.geneNames.clear();
  }
}
