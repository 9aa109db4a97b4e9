export const THEMES = ['light', 'dark', 'high-contrast', 'high-contrast-light'];

/** The colours that the panels use, in the default theme of each kind in VS Code 1.114. Null is one left unset. */
const COLOURS = {
  'button-background': ['#005fb8', '#0078d4', '#000000', '#0f4a85'],
  'button-border': ['rgba(0, 0, 0, 0.1)', 'rgba(255, 255, 255, 0.1)', '#6fc3df', '#0f4a85'],
  'button-foreground': ['#ffffff', '#ffffff', '#ffffff', '#ffffff'],
  'button-hoverBackground': ['#0258a8', '#026ec1', '#000000', '#0f4a85'],
  'button-secondaryBackground': ['#e5e5e5', 'rgba(0, 0, 0, 0)', null, '#ffffff'],
  'button-secondaryForeground': ['#3b3b3b', '#cccccc', '#ffffff', '#292929'],
  'button-secondaryHoverBackground': ['#cccccc', '#2b2b2b', null, null],
  'charts-blue': ['#0063d3', '#59a4f9', '#59a4f9', '#0063d3'],
  'charts-green': ['#388a34', '#89d185', '#89d185', '#374e06'],
  'charts-purple': ['#652d90', '#b180d7', '#b180d7', '#652d90'],
  contrastActiveBorder: [null, null, '#f38518', '#006bbd'],
  contrastBorder: [null, null, '#6fc3df', '#0f4a85'],
  'editor-background': ['#ffffff', '#1f1f1f', '#000000', '#ffffff'],
  'editor-foreground': ['#3b3b3b', '#cccccc', '#ffffff', '#292929'],
  'editorWarning-foreground': ['#bf8803', '#cca700', '#ffd370', '#895503'],
  errorForeground: ['#f85149', '#f85149', '#f48771', '#b5200d'],
  focusBorder: ['#005fb8', '#0078d4', '#f38518', '#006bbd'],
  foreground: ['#3b3b3b', '#cccccc', '#ffffff', '#292929'],
  'icon-foreground': ['#3b3b3b', '#cccccc', '#ffffff', '#292929'],
  'list-hoverBackground': ['#f2f2f2', '#2a2d2e', 'rgba(255, 255, 255, 0.1)', 'rgba(15, 74, 133, 0.1)'],
  'list-inactiveSelectionBackground': ['#e4e6f1', '#37373d', null, 'rgba(15, 74, 133, 0.1)'],
  'textLink-foreground': ['#005fb8', '#4daafc', '#21a6ff', '#0f4a85'],
  'toolbar-hoverBackground': ['rgba(184, 184, 184, 0.31)', 'rgba(90, 93, 94, 0.31)', null, null],
};

/** What the editor puts on a webview's page for a theme. */
export function themeOf(name) {
  const colours = Object.entries(COLOURS).map(([colour, values]) => [colour, values[THEMES.indexOf(name)]]);
  return {
    kind: `vscode-${name}`,
    classes: [`vscode-${name}`, ...(name === 'high-contrast-light' ? ['vscode-high-contrast'] : [])],
    variables: [
      ...colours.filter(([, value]) => value !== null),
      ['font-family', 'system-ui, "Ubuntu", "Droid Sans", sans-serif'],
      ['font-size', '13px'],
      ['font-weight', 'normal'],
      ['editor-font-family', '"Droid Sans Mono", monospace'],
    ],
  };
}
