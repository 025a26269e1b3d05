/** An error that the user can fix. Its message states the cause and the remedy. */
export class MetacellError extends Error {
  override readonly name = 'MetacellError';
}
