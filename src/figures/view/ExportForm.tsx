import { type ReactElement, useState } from 'react';
import { type ExportSize, FILE_FORMATS, type FileFormat, SIZE_RANGES } from '../export/size';
import type { Figure } from '../figure';
import type { Translator } from '../text';
import { downloadFile } from './download';

interface ExportFormProps {
  readonly figure: Figure;
  readonly title: string;
  readonly trans: Translator;
}

const DEFAULT_DPI = 300;

/** The last settings, so that the figures of one paper are saved alike. */
let lastSettings = { widthMm: '', heightMm: '', dpi: String(DEFAULT_DPI), caption: true };

/** The size fields and the buttons that save a figure. */
export function ExportForm({ figure, title, trans }: ExportFormProps): ReactElement {
  const [settings, setSettings] = useState(lastSettings);
  const [isSaving, setSaving] = useState(false);
  const [error, setError] = useState<string>();
  const updateSettings = (change: Partial<typeof settings>) =>
    setSettings((lastSettings = { ...settings, ...change }));

  async function saveFigure(format: FileFormat): Promise<void> {
    const parseField = (text: string) => (text === '' ? null : Number(text));
    const size: ExportSize = {
      widthMm: parseField(settings.widthMm),
      heightMm: parseField(settings.heightMm),
      dpi: parseField(settings.dpi) ?? DEFAULT_DPI,
    };
    setSaving(true);
    setError(undefined);
    try {
      const { exportFigure } = await import('./export-figure');
      const options = { name: title, caption: settings.caption, trans };
      downloadFile(
        `${figure.kind.name}.${format}`,
        await exportFigure(figure, format, size, options),
      );
    } catch (reason) {
      setError((reason as Error).message);
    } finally {
      setSaving(false);
    }
  }

  const renderField = (field: keyof ExportSize, label: string, placeholder: string) => (
    <label>
      {label}
      <input
        type="number"
        step="any"
        min={SIZE_RANGES[field].min}
        max={SIZE_RANGES[field].max}
        placeholder={placeholder}
        value={settings[field]}
        onChange={({ target }) => updateSettings({ [field]: target.value })}
      />
    </label>
  );

  return (
    <div
      className="mcl-Figure-export"
      role="group"
      aria-label={trans.__('Save the figure')}
      aria-busy={isSaving}
    >
      {renderField('widthMm', trans.__('Width (mm)'), trans.__('auto'))}
      {renderField('heightMm', trans.__('Height (mm)'), trans.__('auto'))}
      {renderField('dpi', trans.__('PNG dpi'), String(DEFAULT_DPI))}
      <label>
        <input
          type="checkbox"
          checked={settings.caption}
          onChange={({ target }) => updateSettings({ caption: target.checked })}
        />
        {trans.__('Caption')}
      </label>
      <span className="mcl-Figure-tools">
        {FILE_FORMATS.map(format => (
          <button
            key={format}
            type="button"
            aria-label={trans.__('Save as %1', format.toUpperCase())}
            onClick={() => isSaving || saveFigure(format)}
          >
            {format.toUpperCase()}
          </button>
        ))}
      </span>
      {error && (
        <p className="mcl-Figure-problem" role="alert">
          {error}
        </p>
      )}
    </div>
  );
}
