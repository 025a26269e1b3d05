// Interleaves actions in a seeded order, and compares the report with the AnnData after each.
import * as fc from 'fast-check';
import { expect, SMALL_DEMO, test } from '../helpers';

const SEED = Number(process.env.METACELL_LAB_SEED ?? 1);
const ROUND_COUNT = Number(process.env.METACELL_LAB_ROUNDS ?? 2);

/** The oracle reads the columns, and `ml.load`, which rejects a stale result. */
const SETUP = `${SMALL_DEMO}
import json
original = adata[::3].copy()
adata, other = original.copy(), original[:500].copy()

def describe_object(data):
    def load_summary(job):
        try:
            return ml.load(data, job).summary
        except ml.MetacellError:
            return None
    obs = data.obs.reindex(columns=["metacell", "metacell_verdict"])
    is_built = obs["metacell"].notna().any() and not obs["metacell"].iloc[0].startswith("own")
    print(json.dumps({
        "metacellCount": obs["metacell"].nunique(),
        "dubiousCount": obs["metacell"][obs["metacell_verdict"] == "dubious"].nunique(),
        "builtCounts": [len(ml.load(data, "partition", allow_stale=True).table)] if is_built else [],
        "partition": load_summary("partition"),
        "detect": load_summary("detect"),
    }))`;

test(`the report matches the kernel after every action (seed ${SEED})`, async ({
  notebook,
  sidebar,
  report,
}) => {
  test.setTimeout(test.info().timeout * ROUND_COUNT);
  await notebook.open([SETUP]);
  await sidebar.open('Data');
  await report.open();
  let variable = 'adata';
  let hasRestarted = false;

  const readKernel = async () =>
    JSON.parse(await notebook.runPython(`describe_object(${variable})`));
  const runIfLabeled = async (action: () => Promise<unknown>) =>
    (await readKernel()).metacellCount > 0 && action();
  const writeDraft = async (step: string) => {
    await sidebar.open(step);
    const button = sidebar.getButton('Write');
    if (!(await button.isVisible()) || (await button.isDisabled())) return;
    await button.click();
    const replace = sidebar.root
      .page()
      .locator('.jp-Dialog')
      .getByRole('button', { name: 'Replace' });
    await replace.or(sidebar.getButton('Written')).waitFor();
    if (await replace.isVisible()) await replace.click();
    await sidebar.waitUntilIdle();
  };
  const build = (value: number) => sidebar.runStep('Build', { Gamma: `${5 + value}` });
  const detect = (value: number) => sidebar.runStep('Test', { Cutoff: `${(1 + value) / 40}` });
  const actions: Record<string, (value: number) => Promise<unknown>> = {
    build,
    buildAndWrite: value => build(value).then(() => writeDraft('Build')),
    buildInPython: value =>
      notebook.runPython(`_ = ml.partition(${variable}, gamma=${5 + value}, overwrite=True)`),
    test: value => runIfLabeled(() => detect(value)),
    testAndWrite: value => runIfLabeled(() => detect(value).then(() => writeDraft('Test'))),
    testInPython: value =>
      runIfLabeled(() =>
        notebook.runPython(
          `_ = ml.detect(${variable}, cutoff=${(1 + value) / 50}, overwrite=True)`,
        ),
      ),
    writeBuild: () => writeDraft('Build'),
    writeTest: () => writeDraft('Test'),
    editLabels: value =>
      notebook.runPython(
        `${variable}.obs["metacell"] = [f"own{row // ${9 + value}}" for row in range(${variable}.n_obs)]`,
      ),
    filterCells: () => notebook.runPython(`${variable} = ${variable}[7:].copy()`),
    reloadObject: () => notebook.runPython(`${variable} = original.copy()`),
    switchObject: () => sidebar.selectObject((variable = variable === 'adata' ? 'other' : 'adata')),
    // A restart is slow, so later ones only repeat the setup.
    restart: async () => {
      if (!hasRestarted) await notebook.restart();
      hasRestarted = true;
      await notebook.runPython(SETUP);
    },
  };

  /** A written result equals the columns, and a loadable result is listed unless a draft hides it. */
  const compareWithKernel = async (kernel: any) => {
    const findings = await report.root
      .locator('[data-job]')
      .evaluateAll(elements =>
        Object.fromEntries(
          elements.map(element => [
            element.dataset.job,
            [...element.querySelectorAll('p')].map(p => p.textContent),
          ]),
        ),
      );
    const pageText = (await report.root.textContent())!;
    for (const job of ['partition', 'detect']) {
      const [summary, origin] = findings[job] ?? [];
      if (origin) expect(origin).toContain(`From ${variable}`);
      if (origin?.includes('Written to')) expect(kernel[job]).toContain(summary);
      else if (kernel[job] && !/Not written|earlier result|Stale/.test(pageText))
        throw new Error(`${job} is not listed`);
    }
    if (findings.partition?.[1].includes('Written to')) {
      expect(parseInt(findings.partition[0])).toBe(kernel.metacellCount);
    }
    if (findings.detect?.[1].includes('Written to')) {
      expect(parseInt(findings.detect[0])).toBe(kernel.dubiousCount);
    }
    if (!findings.detect) return;
    // Valid verdicts, written or not, are those of the labels in the kernel.
    expect(findings.detect[0]).toContain(`of ${kernel.metacellCount} `);
    const methods = (await report.root.locator('.mcl-Report-methods').textContent())!;
    expect(methods).toContain(` ${parseInt(findings.detect[0])} of `);
    const builtCounts = [...methods.matchAll(/into (\d+) metacells/g)].map(match =>
      Number(match[1]),
    );
    if (findings.partition?.[1].includes('Not written')) return;
    expect(builtCounts).toEqual(kernel.builtCounts);
  };

  // Each round has every action once, and then the constructive ones again.
  const names = [...Object.keys(actions), 'buildAndWrite', 'testAndWrite', 'testInPython'];
  const rounds = await fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), {
    seed: SEED,
    numRuns: ROUND_COUNT,
  });
  for (const [index, name] of rounds.flat().entries()) {
    await test.step(`${index}: ${name}`, async () => {
      await actions[name]((7 * index + SEED) % 12);
      const kernel = await readKernel();
      await expect(() => compareWithKernel(kernel)).toPass({ intervals: [100], timeout: 15_000 });
    });
  }
});
