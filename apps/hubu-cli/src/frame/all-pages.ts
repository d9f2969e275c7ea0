export { allPages, eachPage } from '@hubu/workflows';
