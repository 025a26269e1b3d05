export const COMMANDS = {
  show: 'metacell-lab:show',
  loadDemo: 'metacell-lab:load-demo',
  run: 'metacell-lab:run',
  runStudy: 'metacell-lab:run-study',
  cancel: 'metacell-lab:cancel',
  write: 'metacell-lab:write',
  insertCell: 'metacell-lab:insert-cell',
  openReport: 'metacell-lab:open-report',
} as const;
