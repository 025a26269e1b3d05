declare module '*.txt' {
  const text: string;
  export default text;
}

/** The part of Deno's API that needs no permission and that the hosts use. */
declare const Deno: {
  stdin: {
    read(into: Uint8Array): Promise<number | null>;
    readSync(into: Uint8Array): number | null;
  };
  stdout: { write(bytes: Uint8Array): Promise<number> };
  exit(code: number): never;
};

declare module 'node:v8' {
  export function serialize(value: unknown): Uint8Array;
  export function deserialize(bytes: Uint8Array): unknown;
}
