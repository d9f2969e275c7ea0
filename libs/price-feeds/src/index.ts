export { DEFAULT_FEED_URL, downloadPrices, flawOfFeedUrl, MAX_FEED_BYTES } from './download';
export { feedModel, type ContextPrices } from './feed-model';
export { sourceIdOfFeed } from './providers';
export { FeedError, readPrices, type DatedPrices } from './read-prices';
