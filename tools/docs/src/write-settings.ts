import { writeFileSync } from 'node:fs';
import { SETTINGS_PAGE, settingsPage } from './settings-page';

void settingsPage().then((page) => writeFileSync(SETTINGS_PAGE, page));
