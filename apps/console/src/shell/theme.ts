import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  components: {
    // An alert's own colour is too faint on its tint.
    Alert: { styles: { title: { color: 'var(--mantine-color-text)' } } },
    InputWrapper: {
      defaultProps: { inputWrapperOrder: ['label', 'input', 'description', 'error'] },
    },
  },
  respectReducedMotion: true,
  defaultRadius: 'md',
  headings: {
    fontWeight: '650',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '0.875rem' } },
  },
});

/** The library's own secondary text falls short of WCAG AA contrast. */
export const legibleColors: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    '--mantine-color-dimmed': colors.gray[7],
    '--mantine-color-placeholder': '#6f767d',
    '--mantine-color-error': colors.red[9],
  },
  dark: {
    '--mantine-color-dimmed': '#a6a6a6',
    '--mantine-color-placeholder': '#9a9a9a',
    '--mantine-color-text': colors.gray[2],
    '--mantine-color-error': colors.red[3],
    '--mantine-color-anchor': colors.indigo[3],
  },
});
