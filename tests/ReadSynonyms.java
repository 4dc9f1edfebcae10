import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.util.CharsRef;

/** Prints each mapping that Lucene's parser finds in a synonym file. */
public class ReadSynonyms {
    public static void main(String[] arguments) throws Exception {
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        String name = arguments.length > 1 ? arguments[1] : "whitespace";
        Analyzer analyzer = name.equals("english") ? new EnglishAnalyzer()
            : name.equals("standard") ? new StandardAnalyzer(EnglishAnalyzer.ENGLISH_STOP_WORDS_SET)
            : new WhitespaceAnalyzer();
        SolrSynonymParser parser = new SolrSynonymParser(true, true, analyzer) {
            @Override
            public void add(CharsRef from, CharsRef to, boolean keepOriginal) {
                out.println((from + "\t" + to).replace('\0', ' '));
                super.add(from, to, keepOriginal);
            }
        };
        parser.parse(Files.newBufferedReader(Path.of(arguments[0])));
        parser.build();
    }
}
