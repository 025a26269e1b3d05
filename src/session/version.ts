import manifest from '../../package.json';

/** The extension's version. The kernel's package must have the same one. */
export const VERSION = manifest.version;
